import HubCore

/// Looks on the network for devices that its plugin could connect to, for `hubd devices` and `hubd init`.
public struct DeviceFinder: Extension, Sendable {
    public struct Found: Sendable {
        /// The device's own name, and the id that its ``Device`` would have.
        public let name: String
        public let id: String
        public let address: NetworkAddress
        public let needsKey: Bool
        /// The driver under `relay:` for a garage door's board.
        public let driver: String?

        public init(name: String, id: String, address: NetworkAddress, needsKey: Bool, driver: String?) {
            (self.name, self.id, self.address, self.needsKey, self.driver) = (name, id, address, needsKey, driver)
        }

        /// The name for the device in the configuration.
        public var label: String {
            name.abridged(to: 50).slug.flatMap { $0.first?.isLetter == true ? $0 : nil } ?? "board"
        }

        /// The device's line below its plugin's key. The host is quoted, since a stranger wrote it.
        public var line: String {
            let key = needsKey ? ", key: !secret \(label)_key" : ""
            return "  \(label): {host: \(JSON.string(address.host).text.printable), port: \(address.port)\(key)}"
        }
    }

    public let pluginKey: String
    /// Looks for devices, and blocks for about a second. It connects to none.
    public let find: @Sendable () -> [Found]

    public init(pluginKey: String, find: @escaping @Sendable () -> [Found]) {
        self.pluginKey = pluginKey
        self.find = find
    }
}
