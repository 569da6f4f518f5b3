import FoundationEssentials
import HubCore

/// What Home Assistant keeps in the folder `.storage`: its registries, and all that was made in its interface.
struct HomeAssistantStorage {
    /// Integrations whose entities the hub can have too.
    private static let ownPlatforms: Set = [
        "mqtt", "tasmota", "esphome", "automation", "script", "homeassistant", "template", "group", "person", "zone",
        "sun",
        "timer", "counter", "schedule", "time_date", "generic", "mjpeg", "utility_meter", "integration", "derivative",
        "statistics",
        "min_max", "threshold", "history_stats", "generic_thermostat", "rest", "remote_calendar", "local_calendar",
        "input_boolean", "input_number", "input_select", "input_text", "input_datetime", "input_button",
    ]

    let folder: String
    private(set) var entities: [JSON] = []
    private(set) var devices: [String: JSON] = [:]
    /// Files that are there, but could not be read.
    private(set) var unreadable: [String] = []
    /// Entities that are disabled, or were last `off`.
    private(set) var switchedOff: Set<String> = []
    /// The states that Home Assistant would restore, by their entities' ids.
    private(set) var lastStates: [String: String] = [:]
    /// All that it would restore of each entity: its `state` with `attributes`, and its `extra_data`.
    private(set) var restored: [String: JSON] = [:]
    /// The registry's entries, by their entities' ids.
    private(set) var entries: [String: JSON] = [:]
    private var files: [String: JSON] = [:]
    private var idsByUniqueID: [String: String] = [:]

    init(beside folder: String, lists: [String]) {
        self.folder = "\(folder)/.storage"
        let core = ["entity_registry", "device_registry", "area_registry", "config_entries", "config", "restore_state"]
            .map {
                "core.\($0)"
            }
        for name in core + lists where FileManager.default.fileExists(atPath: "\(self.folder)/\(name)") {
            files[name] =
                (try? Data(contentsOf: URL(filePath: "\(self.folder)/\(name)"))).flatMap {
                    try? JSON(parsing: Array($0))
                }?["data"]
            if files[name] == nil { unreadable.append("\(self.folder)/\(name)") }
        }
        entities = list("core.entity_registry", "entities")
        devices = Dictionary(list("core.device_registry", "devices").map { ($0["id"].string ?? "", $0) }) { $1 }
        self.restored = Dictionary(
            (self["core.restore_state"].array ?? []).map { ($0["state"]["entity_id"].string ?? "", $0) }
        ) { $1 }
        let restored = self.restored.values.map { $0["state"] }
        let lastOff = restored.filter { $0["state"] == "off" }
        lastStates = Dictionary(restored.map { ($0["entity_id"].string ?? "", $0["state"].string ?? "unknown") }) { $1 }
        entries = Dictionary(entities.map { ($0["entity_id"].string ?? "", $0) }) { $1 }
        switchedOff = Set(
            (lastOff + entities.filter { $0["disabled_by"] != .null }).compactMap { $0["entity_id"].string })
        for entity in entities {
            guard let id = entity["entity_id"].string.flatMap(EntityID.init),
                let unique = entity["unique_id"].scalarText
            else { continue }
            idsByUniqueID["\(id.domain.word) \(entity["platform"].string ?? "") \(unique)"] = id.name
        }
    }

    subscript(file: String) -> JSON { files[file] ?? .null }

    func list(_ file: String, _ member: String = "items") -> [JSON] { self[file][member].array ?? [] }

    func configEntries(of domain: String) -> [JSON] {
        list("core.config_entries", "entries").filter { $0["domain"].string == domain }
    }

    var integrations: Set<String> { Set(list("core.config_entries", "entries").compactMap { $0["domain"].string }) }

    /// The second half of an entity's id, which the owner may have changed.
    func name(in domain: String, platform: String, uniqueID: String?) -> String? {
        uniqueID.flatMap { idsByUniqueID["\(domain) \(platform) \($0)"] }
    }

    /// The integration of each entity that comes from one that the hub lacks.
    var foreignEntities: [String: String] {
        Dictionary(
            entities.compactMap { entity in
                guard let id = entity["entity_id"].string, let platform = entity["platform"].string,
                    !Self.ownPlatforms.contains(platform), Self.shellyID(of: entity) == nil
                else { return nil }
                return (id, platform)
            }
        ) { $1 }
    }

    /// What the ids that Home Assistant made up stand for in hubd: an entity's id, or a device's identifier or name.
    var madeUpIDs: [String: String] {
        let ofDevices = devices.compactMapValues { device in
            let identifier = device["identifiers"].array?.first {
                $0.array?.first == "mqtt" || $0.array?.first == "shelly"
            }?.array?.last?.string
            return identifier ?? device["name"].string
        }
        let ofEntities = entities.compactMap { entity in
            entity["id"].string.flatMap { id in entity["entity_id"].string.map { (id, $0) } }
        }
        return ofDevices.merging(ofEntities) { $1 }.filter { $0.key.utf8.count == 32 }
    }

    func device(of entity: JSON) -> JSON { entity["device_id"].string.flatMap { devices[$0] } ?? .null }
}
