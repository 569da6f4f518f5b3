import CSystemd
import Glibc
import HubCore

nonisolated(unsafe) let systemd = hubd_systemd_load()

/// A connection to avahi-daemon over D-Bus. Its calls block.
public final class Avahi {
    public enum Value: Sendable {
        case int(Int32)
        case flags
        case port(UInt16)
        case text(String)
        case records([String])
    }

    /// Another program on this machine has announced that name.
    public static let localCollision = Failure("Avahi says: Local name collision")
    private static let name = "org.freedesktop.Avahi"
    private static let advice = "Install the package avahi-daemon, by which devices on the network find each other"

    private(set) var bus: OpaquePointer?

    public init() throws(Failure) {
        guard systemd.is_loaded, systemd.sd_bus_open_system(&bus) >= 0 else {
            throw Failure("D-Bus does not run. \(Self.advice)")
        }
        for rule in ["sender='\(Self.name)',member='StateChanged'", "member='NameOwnerChanged',arg0='\(Self.name)'"] {
            _ = systemd.sd_bus_add_match(bus, nil, "type='signal',\(rule)", nil, nil)
        }
    }

    deinit { if bus != nil { _ = systemd.sd_bus_close_unref(bus) } }

    /// Calls a method of the server, or of the entry group at `group`. Returns the first value of the answer as text.
    @discardableResult
    public func ask(_ method: String, of group: String? = nil, _ values: [Value] = []) throws(Failure) -> String {
        try ask(method, of: group, values, reading: Self.takeValue)
    }

    func ask<Answer>(
        _ method: String, of group: String? = nil, _ values: [Value], reading read: (OpaquePointer?) -> Answer
    )
        throws(Failure) -> Answer
    {
        var (call, reply, error): (OpaquePointer?, OpaquePointer?, sd_bus_error) = (nil, nil, sd_bus_error())
        defer {
            for message in [call, reply] { _ = systemd.sd_bus_message_unref(message) }
            systemd.sd_bus_error_free(&error)
        }
        _ = systemd.sd_bus_message_new_method_call(
            bus, &call, Self.name, group ?? "/", "\(Self.name).\(group == nil ? "Server" : "EntryGroup")", method)
        // D-Bus must not start avahi-daemon: whoever stopped it meant it.
        _ = systemd.sd_bus_message_set_auto_start(call, 0)
        for value in values { append(value, to: call) }
        guard systemd.sd_bus_call(bus, call, 10_000_000, &error, &reply) >= 0 else {
            let isAvahis = error.name.map { String(cString: $0) }?.hasPrefix(Self.name) == true
            throw Failure(
                isAvahis
                    ? "Avahi says: \(error.message.map { String(cString: $0) } ?? "")"
                    : "Avahi does not answer. \(Self.advice)")
        }
        return read(reply)
    }

    /// Takes a message's next value, as text. It is empty unless that is a whole number, a string or a path.
    static func takeValue(from message: OpaquePointer?) -> String {
        var (type, number, port, text): (CChar, Int32, UInt16, UnsafePointer<CChar>?) = (0, 0, 0, nil)
        guard systemd.sd_bus_message_peek_type(message, &type, nil) > 0 else { return "" }
        if type == code("i") {
            return systemd.sd_bus_message_read_basic(message, type, &number) > 0 ? String(number) : ""
        }
        if type == code("q") { return systemd.sd_bus_message_read_basic(message, type, &port) > 0 ? String(port) : "" }
        guard [code("s"), code("o")].contains(type) else { return "" }
        withUnsafeMutablePointer(to: &text) { _ = systemd.sd_bus_message_read_basic(message, type, $0) }
        return text.map { String(cString: $0) } ?? ""
    }

    /// A signal only says that it is time to ask again.
    public func discardSignals() { while systemd.sd_bus_process(bus, nil) > 0 {} }

    public func waitForSignal(or descriptor: Int32) {
        // A signal may have come during a call.
        guard systemd.sd_bus_process(bus, nil) == 0 else { return }
        var watched = [systemd.sd_bus_get_fd(bus), descriptor].map { pollfd(fd: $0, events: Int16(POLLIN), revents: 0) }
        poll(&watched, 2, -1)
    }

    private func append(_ value: Value, to call: OpaquePointer?) {
        switch value {
        case .int(let number): _ = systemd.sd_bus_message_append_basic(call, Self.code("i"), [number])
        case .flags: _ = systemd.sd_bus_message_append_basic(call, Self.code("u"), [UInt32(0)])
        case .port(let port): _ = systemd.sd_bus_message_append_basic(call, Self.code("q"), [port])
        case .text(let text): _ = systemd.sd_bus_message_append_basic(call, Self.code("s"), text)
        case .records(let records):
            _ = systemd.sd_bus_message_open_container(call, Self.code("a"), "ay")
            for record in records {
                _ = systemd.sd_bus_message_append_array(call, Self.code("y"), record, record.utf8.count)
            }
            _ = systemd.sd_bus_message_close_container(call)
        }
    }

    static func code(_ letter: Unicode.Scalar) -> CChar { CChar(letter.value) }
}
