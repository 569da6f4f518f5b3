import HubCore

/// How the entities of one domain speak MQTT. Each follows the platform of that name in Home Assistant's integration.
protocol Platform {
    static var domain: String { get }

    /// The name of an entity that gives none.
    static func usualName(_ settings: Settings) -> String?

    /// Says what the entity reads and what it sends. No handler may keep `wiring` or `settings`.
    static func wire(_ wiring: Wiring, _ settings: Settings)
}

extension Platform {
    fileprivate static var nameByDomain: String { "MQTT \(domain.asWords)" }

    static var plugin: any Plugin.Type { HandWritten<Self>.self }

    static func usualName(_ settings: Settings) -> String? {
        nameByDomain
    }
}

private let irregularNames = [
    "aqi": "Air quality index", "pm25": "PM2.5", "energy_storage": "Stored energy", "volume_storage": "Stored volume",
    "monetary": "Monetary balance", "energy_distance": "Energy per distance", "battery_charging": "Charging",
]

/// An entity of such a platform is named after its device class, if it has one.
protocol NamedByClass: Platform {}

extension NamedByClass {
    static func usualName(_ settings: Settings) -> String? {
        let name = settings.optional("device_class", .anyText).map {
            irregularNames[$0] ?? $0.asWords
        }
        return name ?? nameByDomain
    }
}

extension String {
    fileprivate var asWords: String {
        let spaced = String(decoding: utf8.map { $0 == UInt8(ascii: "_") ? UInt8(ascii: " ") : $0 }, as: UTF8.self)
        return (spaced.first?.uppercased() ?? "") + String(spaced.dropFirst())
    }
}
