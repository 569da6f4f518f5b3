import FoundationEssentials

/// The `hub` and `mqtt` keys.
struct HubSettings {
    static let help: KeyValuePairs = [
        "hub": Help(
            "The hub itself.",
            keys: [
                "data":
                    "The folder for the database. One hub at a time may use it. For `/etc/hubd/hubd.yaml` the default is `/var/lib/hubd`, unless `/etc/hubd/data` exists.",
                "key_file":
                    "The key that seals stored secrets, such as PINs, made when first needed. `hubd.key` in the data folder if left out.",
                "time_zone": "Such as `Europe/Berlin`, for the log, guests and automations. The system's if left out.",
                "battery_clock":
                    "Whether the clock runs on through a power cut, so that it is trusted with no time server.",
            ]),
        "mqtt": Help(
            "The broker. With no url, the hub runs a Mosquitto of its own.",
            keys: [
                "url": "`mqtt://HOST:PORT` or `mqtts://HOST:PORT`, of a broker that speaks MQTT 5.",
                "username": "The login at that broker.", "password": "Its password.",
                "ca_file":
                    "Who signed that broker's certificate, if not one of the system's authorities. The host name is always checked.",
                "prefix": "The root of the hub's topics. Each hub on a broker needs its own.",
                "one_connection": "For a broker that allows a user only one. A flood can then hold up the doors.",
                "listen": "Where the private broker listens. `0.0.0.0:1884` lets in the network, with accounts.",
                "cert_file": "The private broker's certificate, for TLS.", "key_file": "Its key.",
                "trust_local_clients":
                    "Lets every program on this machine read and write anything at the private broker, with no account.",
                "bridge": "An outside broker that the private one connects to.",
                "share": "What crosses it. `phones` if left out.",
            ]),
    ]

    let dataFolder: String
    let keyFile: String
    let timeZone: String?
    let hasBatteryClock: Bool
    let mqtt: BrokerSettings
    let hasOneConnection: Bool
    /// The settings of the private broker, or nil if the hub uses a broker of the user's.
    let privateBroker: PrivateBrokerSettings?

    var databasePath: String { "\(dataFolder)/\(DataFolder.databaseName)" }

    /// The service cannot write beside its configuration. A folder that is already there holds someone's data, and stays.
    static func dataFolder(in hub: Config) -> String {
        let main = hub.findings.root.place
        let isService =
            ServiceUnit.uses(configuration: main.file) && !FileManager.default.fileExists(atPath: main.resolve("data"))
        return hub.path("data", default: isService ? Invocation.usualData : "data")
    }

    init(_ root: Config, plugins: [any Plugin.Type]) {
        let hub = root.section("hub")
        dataFolder = Self.dataFolder(in: hub)
        keyFile = hub.has("key_file") ? hub.path("key_file", default: "") : "\(dataFolder)/hubd.key"
        timeZone = hub.optional("time_zone", .timeZone)
        hasBatteryClock = hub.value("battery_clock", .flag, default: false)
        let section = root.section("mqtt")
        hasOneConnection = section.value("one_connection", .flag, default: false)
        privateBroker = PrivateBrokerSettings(section, shares: plugins.extensions())
        mqtt = BrokerSettings(section, otherwise: privateBroker?.listen)
    }
}

extension Format<String> {
    // The zone must exist on this machine, since glibc would silently take a misspelt zone for UTC.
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
