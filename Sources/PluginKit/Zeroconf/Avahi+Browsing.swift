import CSystemd
import HubCore

extension Avahi {
    /// A service that something on the network has announced. All of it is a stranger's word.
    public struct Service: Sendable {
        public let name: String
        public let host: String
        public let port: Int
        /// The service's TXT records.
        public let records: [String: String]
    }

    private static let mostServices = 200
    private static let anyInterface = Value.int(-1)
    private static let anyProtocol = Value.int(-1)

    /// Asks the network for the services of a type, such as `_esphomelib._tcp`. It takes about a second.
    public func browse(_ type: String) throws(Failure) -> [Service] {
        let deadline = ContinuousClock.now + .seconds(3)
        var names: Set<String> = []
        try ask("ServiceBrowserNew", [Self.anyInterface, Self.anyProtocol, .text(type), .text(""), .flags])
        while ContinuousClock.now < deadline, names.count < Self.mostServices {
            var signal: OpaquePointer?
            let status = systemd.sd_bus_process(bus, &signal)
            defer { _ = systemd.sd_bus_message_unref(signal) }
            if status == 0 { _ = systemd.sd_bus_wait(bus, 100_000) }
            let member = signal.flatMap(systemd.sd_bus_message_get_member).map { String(cString: $0) }
            if status < 0 || member == "AllForNow" { break }
            // The name follows the interface and the protocol.
            if member == "ItemNew" { names.insert((0..<3).map { _ in Self.takeValue(from: signal) }[2]) }
        }
        // A service that has gone makes its question wait, so the rest get only what time is left.
        return names.sorted().compactMap { ContinuousClock.now < deadline + .seconds(7) ? resolve($0, of: type) : nil }
    }

    /// Splits a TXT record at its first `=`.
    static func record(_ bytes: UnsafeRawBufferPointer) -> (key: String, value: String) {
        let key = bytes.prefix { $0 != UInt8(ascii: "=") }
        return (String(decoding: key, as: UTF8.self), String(decoding: bytes.dropFirst(key.count + 1), as: UTF8.self))
    }

    private func resolve(_ name: String, of type: String) -> Service? {
        let question = [
            Self.anyInterface, Self.anyProtocol, .text(name), .text(type), .text(""), Self.anyProtocol, .flags,
        ]
        return try? ask("ResolveService", question) { answer in
            // The host is the sixth value, the port the ninth, and the records follow.
            let values = (0..<9).map { _ in Self.takeValue(from: answer) }
            var records: [String: String] = [:]
            var (bytes, count): (UnsafeRawPointer?, Int) = (nil, 0)
            _ = systemd.sd_bus_message_enter_container(answer, Self.code("a"), "ay")
            while systemd.sd_bus_message_read_array(answer, Self.code("y"), &bytes, &count) > 0 {
                let (key, value) = Self.record(UnsafeRawBufferPointer(start: bytes, count: count))
                records[key] = value
            }
            return Service(name: name, host: values[5], port: Int(values[8]) ?? 0, records: records)
        }
    }
}
