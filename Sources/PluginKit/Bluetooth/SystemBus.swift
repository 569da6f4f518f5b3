import CSystemd
import Glibc
import HubCore

private nonisolated(unsafe) let systemd = hubd_systemd_load()

/// A value on D-Bus, of the types that BlueZ needs.
indirect enum BusValue {
    case string(String)
    case path(String)
    case flag(Bool)
    case uint16(UInt16)
    case uint32(UInt32)
    case bytes([UInt8])
    case strings([String])
    case variant(BusValue)
    /// `entry` is the signature of a key and its value.
    case map(entry: String, [(BusValue, BusValue)])

    static func properties(_ members: KeyValuePairs<String, BusValue>) -> BusValue {
        .map(entry: "sv", members.map { (.string($0), .variant($1)) })
    }

    private var signature: String {
        switch self {
        case .string: "s"
        case .path: "o"
        case .flag: "b"
        case .uint16: "q"
        case .uint32: "u"
        case .bytes: "ay"
        case .strings: "as"
        case .variant: "v"
        case .map(let entry, _): "a{\(entry)}"
        }
    }

    /// Appends this value to a message. A mistake here poisons the message, so that sending it fails.
    fileprivate func append(to message: OpaquePointer?) {
        func container(_ kind: Unicode.Scalar, _ contents: String, _ fill: () -> Void) {
            _ = systemd.sd_bus_message_open_container(message, CChar(kind.value), contents)
            fill()
            _ = systemd.sd_bus_message_close_container(message)
        }
        let type = CChar(signature.utf8.first ?? 0)
        switch self {
        case .string(let text), .path(let text): _ = systemd.sd_bus_message_append_basic(message, type, text)
        case .flag(let flag): _ = systemd.sd_bus_message_append_basic(message, type, [Int32(flag ? 1 : 0)])
        case .uint16(let number): _ = systemd.sd_bus_message_append_basic(message, type, [number])
        case .uint32(let number): _ = systemd.sd_bus_message_append_basic(message, type, [number])
        case .bytes(let bytes):
            _ = systemd.sd_bus_message_append_array(message, CChar(UInt8(ascii: "y")), bytes, bytes.count)
        case .strings(let texts):
            container("a", "s") { for text in texts { BusValue.string(text).append(to: message) } }
        case .variant(let value): container("v", value.signature) { value.append(to: message) }
        case .map(let entry, let pairs):
            container("a", "{\(entry)}") {
                for (key, value) in pairs {
                    container("e", entry) { for part in [key, value] { part.append(to: message) } }
                }
            }
        }
    }
}

/// A message that came on the bus. It is valid only inside the handler that gets it.
struct BusMessage {
    fileprivate let handle: OpaquePointer?

    var path: String { systemd.sd_bus_message_get_path(handle).map { String(cString: $0) } ?? "" }
    var member: String { systemd.sd_bus_message_get_member(handle).map { String(cString: $0) } ?? "" }
    var error: (name: String, text: String)? {
        systemd.sd_bus_message_get_error(handle).map {
            (String(cString: $0.pointee.name), $0.pointee.message.map { String(cString: $0) } ?? "")
        }
    }

    func readPath(under key: String) -> String? { hubd_bus_read_path(systemd, handle, key).map { String(cString: $0) } }

    func readBytes() -> [UInt8] {
        var (start, count): (UnsafeRawPointer?, Int) = (nil, 0)
        guard systemd.sd_bus_message_read_array(handle, CChar(UInt8(ascii: "y")), &start, &count) > 0 else { return [] }
        return Array(UnsafeRawBufferPointer(start: start, count: count))
    }
}

/// A connection to the system's D-Bus that never blocks.
final class SystemBus {
    fileprivate final class Handler {
        /// Returns whether it dealt with the message.
        let run: (BusMessage) -> Bool

        init(_ run: @escaping (BusMessage) -> Bool) { self.run = run }
    }

    private static let patienceInMicroseconds: UInt64 = 10_000_000

    private var handle: OpaquePointer?

    var descriptor: Int32 { systemd.sd_bus_get_fd(handle) }
    var wantsToWrite: Bool { systemd.sd_bus_get_events(handle) & POLLOUT != 0 }

    /// The uptime at which `process` must run although nothing has come. Only there does a call time out.
    var deadline: Duration? {
        var due = UInt64.max
        return systemd.sd_bus_get_timeout(handle, &due) >= 0 && due != .max ? .microseconds(due) : nil
    }

    init() throws(Failure) {
        guard systemd.is_loaded, systemd.sd_bus_open_system(&handle) >= 0 else {
            throw Failure("D-Bus does not run. Install the package bluez")
        }
    }

    deinit { if handle != nil { _ = systemd.sd_bus_close_unref(handle) } }

    func process() throws(Failure) {
        while case let result = systemd.sd_bus_process(handle, nil), result != 0 {
            if result < 0 { throw Failure("D-Bus closed the connection") }
        }
    }

    /// Waits up to a second for messages, and handles them. This is for commands, which have no loop.
    func waitASecond() throws(Failure) {
        try process()
        _ = systemd.sd_bus_wait(handle, 1_000_000)
        try process()
    }

    /// Answers the calls to objects below `root`. `answer` returns nil for a method that the object does not have.
    func serve(_ root: String, _ answer: @escaping (BusMessage) -> [BusValue]?) {
        attach { [unowned self] call in
            guard let values = answer(call) else { return false }
            var reply: OpaquePointer?
            _ = systemd.sd_bus_message_new_method_return(call.handle, &reply)
            send(reply, values) { _ = systemd.sd_bus_send(handle, $0, nil) }
            return true
        } with: {
            systemd.sd_bus_add_fallback(handle, $0, root, onMessage, $1)
        }
    }

    func onSignal(_ rule: String, _ handler: @escaping () -> Void) {
        attach { _ in
            handler()
            return false
        } with: {
            systemd.sd_bus_add_match_async(handle, $0, rule, onMessage, nil, $1)
        }
    }

    func callBlueZ(
        _ path: String, _ interface: String, _ member: String, _ values: [BusValue],
        then: @escaping (BusMessage) -> Void
    ) {
        var call: OpaquePointer?
        _ = systemd.sd_bus_message_new_method_call(handle, &call, "org.bluez", path, interface, member)
        // The call must not start bluetoothd, since whoever stopped it meant to.
        _ = systemd.sd_bus_message_set_auto_start(call, 0)
        send(call, values) { call in
            attach { reply in
                then(reply)
                return true
            } with: {
                systemd.sd_bus_call_async(handle, $0, call, onMessage, $1, Self.patienceInMicroseconds)
            }
        }
    }

    func signal(_ path: String, _ interface: String, _ member: String, _ values: [BusValue]) {
        var signal: OpaquePointer?
        _ = systemd.sd_bus_message_new_signal(handle, &signal, path, interface, member)
        send(signal, values) { _ = systemd.sd_bus_send(handle, $0, nil) }
    }

    private func send(_ message: OpaquePointer?, _ values: [BusValue], _ transmit: (OpaquePointer?) -> Void) {
        for value in values { value.append(to: message) }
        transmit(message)
        _ = systemd.sd_bus_message_unref(message)
    }

    /// Gives a closure to sd-bus, which frees it when it is done with it.
    private func attach(
        _ run: @escaping (BusMessage) -> Bool,
        with add: (UnsafeMutablePointer<OpaquePointer?>, UnsafeMutableRawPointer) -> Int32
    ) {
        let handler = Unmanaged.passRetained(Handler(run))
        var slot: OpaquePointer?
        guard add(&slot, handler.toOpaque()) >= 0 else { return handler.release() }
        _ = systemd.sd_bus_slot_set_destroy_callback(slot, releaseHandler)
        _ = systemd.sd_bus_slot_set_floating(slot, 1)
        _ = systemd.sd_bus_slot_unref(slot)
    }
}

private func onMessage(
    message: OpaquePointer?, handler: UnsafeMutableRawPointer?, _: UnsafeMutablePointer<sd_bus_error>?
) -> Int32 {
    handler.map { Unmanaged<SystemBus.Handler>.fromOpaque($0).takeUnretainedValue().run(BusMessage(handle: message)) }
        == true ? 1 : 0
}

private func releaseHandler(_ handler: UnsafeMutableRawPointer?) {
    if let handler { Unmanaged<SystemBus.Handler>.fromOpaque(handler).release() }
}
