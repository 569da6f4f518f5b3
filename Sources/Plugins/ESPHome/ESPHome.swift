import Bluetooth
import Drivers
import FoundationEssentials
import HubCore
import Services

/// A device that runs ESPHome, through its own protocol.
public final class ESPHome: Plugin {
    public static let key = "esphome"
    public static let help = Help(
        "A device that runs ESPHome. Its entities appear as discovered ones do.",
        keys: [
            "host": "Its name or its address.", "port": "Of its API.",
            "key": "Its key under `api: encryption:`, if it has one.",
            "mac": "The device that must answer there. The first that ever did, if left out.",
            "allow_states": "The entities whose states it may read, such as `sensor.*`.",
            "allow_actions": "The actions that it may call, such as `light.*`. None of them moves a door.",
            "harmless":
                "If it has a garage door: the names of its switches, buttons and actions that cannot move that.",
        ])
    public static var extensions: [any Extension] {
        [
            NodeOutput.driver, NodeInput.driver, GarageBoard.ratgdo, GarageBoard.konnected, DeviceFinder.ofESPHome,
            AdvertProxies(
                pluginKey: key, help: "An ESPHome device that is a Bluetooth proxy. It serves one client only."
            ) {
                name, hub in
                hub.services.shared("adverts of \(name)") { AdvertProxy(.named(name, in: $0), hub: $0) }
            },
        ]
    }

    private let connector: Connector

    public init(_ config: Config, hub: Context) {
        let node = Node.named(config.name, in: hub)
        let address = NetworkAddress(
            host: config.value("host", Self.host), port: config.value("port", .integer(1...65535), default: 6053))
        if config.has("host") { config.claim("the device at \(address)", key: "host") }
        let harmless = config.list("harmless", .line)
        let entities = NodeEntities(node, harmless: harmless, config: config, hub: hub)
        DeviceActions.shared(in: hub).add(node, entities: entities, harmless: harmless)
        Wishes(node, config: config, hub: hub).grant()
        connector = Connector(
            node, address: address, key: config.optional("key", Self.encryptionKey),
            mac: config.optional("mac", Self.mac),
            hub: hub)
    }

    private static var host: Format<String> {
        Format(example: "garage.local", placeholder: "") { text throws(BadValue) in
            let isName =
                !text.isEmpty && text.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || "-._".contains($0)) }
            guard isName || SocketAddress(NetworkAddress(host: text, port: 1)) != nil else {
                throw BadValue(
                    "is no name and no address", fix: "Write it like garage.local, with no http:// and no port")
            }
            return text
        }
    }

    private static var encryptionKey: Format<[UInt8]> {
        Format(example: "!secret garage_key", placeholder: Array(repeating: 0, count: 32)) { text throws(BadValue) in
            guard let key = Data(base64Encoded: text.trimmed), key.count == 32 else {
                throw BadValue("is no key of ESPHome's", fix: "Copy all its 44 characters, with the = at the end")
            }
            return Array(key)
        }.secret
    }

    private static var mac: Format<String> {
        Format(example: "24:6F:28:01:02:03", placeholder: "") { text throws(BadValue) in
            guard let mac = text.asMAC else {
                throw BadValue("is no MAC address", fix: "Write it like 24:6F:28:01:02:03")
            }
            return mac
        }
    }
}

extension String {
    /// The text as ESPHome writes a MAC address, or nil if it is none.
    var asMAC: String? {
        let digits = Array(uppercased().filter { $0 != ":" && $0 != "-" })
        guard digits.count == 12, digits.allSatisfy(\.isHexDigit) else { return nil }
        return stride(from: 0, to: 12, by: 2).map { String(digits[$0...$0 + 1]) }.joined(separator: ":")
    }
}
