import FoundationEssentials

/// The `hub` and `mqtt` keys.
struct HubSettings {
    let dataFolder: String
    let keyFile: String
    let timeZone: String?
    let mqtt: BrokerSettings
    /// Nil with a broker of the user's.
    let privateBroker: PrivateBrokerSettings?

    init(_ root: Config) {
        let hub = root.section("hub")
        dataFolder = hub.path("data", default: "data")
        keyFile = hub.has("key_file") ? hub.path("key_file", default: "") : "\(dataFolder)/hubd.key"
        timeZone = hub.optional("time_zone", .timeZone)
        let section = root.section("mqtt")
        privateBroker = PrivateBrokerSettings(section)
        mqtt = BrokerSettings(section, otherwise: privateBroker?.listen)
    }
}

extension Format<String> {
    // glibc would take a misspelt zone for UTC without a word.
    fileprivate static var timeZone: Format {
        Format(example: "Europe/Berlin", placeholder: "UTC") { name throws(BadValue) in
            let rules = name.contains(".") ? nil : FileManager.default.contents(atPath: "/usr/share/zoneinfo/\(name)")
            guard rules?.starts(with: "TZif".utf8) == true else {
                throw BadValue(
                    "is not a time zone on this machine",
                    fix: "Write one from /usr/share/zoneinfo, such as Europe/Berlin; the package is tzdata")
            }
            return name
        }
    }
}
