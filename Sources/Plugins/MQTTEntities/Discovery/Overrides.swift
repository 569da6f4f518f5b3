import HubCore

/// What the owner has said about discovered entities and devices, which counts over what they announce.
struct Overrides {
    struct ForEntity {
        var rename: EntityID?
        var name: String?
        var area: String?
        var deviceClass: String?
        var shownUnit: String?
        var precision: Int?
        var isHidden: Bool?
        var isEnabled: Bool?
        var isSecret: Bool?
        var trustsBroker = false
    }

    struct ForDevice {
        var area: String?
        var isIgnored = false
    }

    /// The owner's settings for entities, by the id that each would have had without `rename`.
    private(set) var entities: [EntityID: ForEntity] = [:]
    /// The owner's settings for devices, by each device's name or identifier.
    private(set) var devices: [String: ForDevice] = [:]

    /// The ids that the owner has fixed, by platform and unique id.
    private(set) var fixedIDs: [String: EntityID] = [:]

    init() {}

    init(_ config: Config) {
        for section in config.sections("entities") {
            let id = section.value("entity", Self.entityID)
            let rename = section.optional("rename", Self.entityID)
            if let rename, rename.domain != id.domain {
                section.fault("rename", "it has another domain", fix: "Write \(id.domain.word).\(rename.name)")
            }
            if let rename { section.claim("the entity id \(rename)", key: "rename") }
            if let unique = section.optional("unique_id", .text) { fixedIDs["\(id.domain.word) \(unique)"] = id }
            section.claim("the settings of \(id)", key: "entity")
            entities[id] = ForEntity(
                rename: rename, name: section.optional("name", .line), area: section.optional("area", .line),
                deviceClass: section.optional("device_class", .name),
                shownUnit: section.optional("shown_unit", .line),
                precision: section.optional("precision", .precision),
                isHidden: section.optional("hidden", .flag),
                isEnabled: section.optional("enabled", .flag), isSecret: section.optional("secret", .flag),
                trustsBroker: section.value("trust_broker", .flag, default: false))
        }
        for section in config.sections("devices") {
            let name = section.value("device", .line)
            section.claim("the settings of the device \(name)", key: "device")
            devices[name] = ForDevice(
                area: section.optional("area", .line), isIgnored: section.value("ignore", .flag, default: false))
        }
    }

    subscript(device: Device?) -> ForDevice { device.flatMap { devices[$0.id] ?? devices[$0.name] } ?? ForDevice() }

    private static var entityID: Format<EntityID> {
        Format(example: "light.hall", placeholder: EntityID(.light, "")) { text throws(BadValue) in
            guard let id = EntityID(text), id.isWellFormed, platforms.contains(where: { $0.domain == id.domain.word })
            else {
                throw BadValue(
                    "is no id of a discovered entity", fix: "Write one like light.hall, as `hubd devices` shows them")
            }
            return id
        }
    }
}
