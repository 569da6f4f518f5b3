import HubCore

/// Home Assistant's five registries, as far as some rights may see. The hub keeps no dates for them, so those are 0.
struct Registries {
    let hub: Context
    let rights: Rights

    /// Writes the registry that a command such as `config/area_registry/list` names. Returns false for any other command.
    func list(_ command: String, then finish: @escaping ([UInt8]) -> Void) -> Bool {
        switch command {
        case "config/entity_registry/list":
            let rooms = roomIDs
            hub.join(visible, between: "[", "]", { entry(of: $0, rooms: rooms).bytes }, then: finish)
        case "config/device_registry/list":
            let rooms = roomIDs
            var seen: Set<String> = []
            let devices = visible.compactMap(\.device).filter { seen.insert($0.id).inserted }
            hub.join(devices, between: "[", "]", { entry(of: $0, rooms: rooms).bytes }, then: finish)
        case "config/area_registry/list": finish(JSON.array(areas.map(entry)).bytes)
        case "config/floor_registry/list":
            finish(list(of: areas.compactMap(\.floor), as: "floor_id", ["aliases": [], "level": .null]))
        case "config/label_registry/list":
            let labels = areas.flatMap(\.labels) + visible.flatMap(\.labels)
            finish(list(of: labels, as: "label_id", ["color": .null, "description": .null]))
        default: return false
        }
        return true
    }

    /// One entity's entry, with the further members that `config/entity_registry/get` has.
    func entry(of id: String) throws(Reply) -> JSON {
        guard let entity = EntityID(id).flatMap({ hub.entities[$0] }), rights.maySee(entity) else {
            throw .refused("not_found", "Entity not found")
        }
        let more: [String: JSON] = [
            "aliases": [], "capabilities": .null, "device_class": .null, "original_icon": .null,
            "original_device_class": JSON(entity.deviceClass),
        ]
        return .object(more.merging(entry(of: entity, rooms: roomIDs).object ?? [:]) { $1 })
    }

    private var visible: [Entity] { hub.entities.all.filter(rights.maySee) }

    private var areas: [Area] {
        guard !rights.hasWholeHouse else { return hub.entities.areas }
        let own = Set(visible.compactMap(\.area))
        return hub.entities.areas.filter { own.contains($0.name) }
    }

    /// The rooms' ids, by their names and by the slugs of those, since a device may spell its room in its own way.
    private var roomIDs: [String: String] {
        Dictionary(areas.flatMap { [($0.name, $0.id), ($0.name.slug ?? $0.name, $0.id)] }) { first, _ in first }
    }

    private func roomID(_ name: String?, among rooms: [String: String]) -> String? {
        name.flatMap { rooms[$0] ?? $0.slug.flatMap { rooms[$0] } }
    }

    private func entry(of entity: Entity, rooms: [String: String]) -> JSON {
        let room = roomID(entity.area, among: rooms)
        let isInDevicesRoom = room == roomID(entity.device.flatMap { $0.choices.area ?? $0.area }, among: rooms)
        let members: [String: JSON] = [
            "entity_id": "\(entity.id)", "id": "\(entity.number)", "unique_id": .string(entity.uniqueID),
            "platform": entity.isDiscovered ? "mqtt" : "hubd", "area_id": JSON(isInDevicesRoom ? nil : room),
            "device_id": JSON(entity.device?.id), "name": JSON(entity.choices.name),
            "original_name": JSON(ownName(of: entity)), "entity_category": JSON(entity.category),
            "hidden_by": entity.isHidden ? "user" : .null, "labels": .array(entity.labels.sorted().map(JSON.string)),
            "categories": [:], "options": [:], "has_entity_name": .bool(entity.device != nil),
        ]
        return filled(members, "config_entry_id config_subentry_id disabled_by icon next_name_part translation_key")
    }

    /// The entity's name without its device's.
    private func ownName(of entity: Entity) -> String? {
        guard let title = entity.title, let device = entity.device?.name else { return entity.title ?? entity.label }
        return title == device ? nil : String(title.trimmingPrefix("\(device) "))
    }

    private func entry(of device: Device, rooms: [String: String]) -> JSON {
        let members: [String: JSON] = [
            "id": .string(device.id), "name": .string(device.name), "name_by_user": JSON(device.choices.name),
            "area_id": JSON(roomID(device.choices.area ?? device.area, among: rooms)),
            "manufacturer": JSON(device.manufacturer), "model": JSON(device.model),
            "identifiers": [["hubd", .string(device.id)]], "connections": [], "labels": [], "config_entries": [],
            "config_entries_subentries": [:],
        ]
        return filled(
            members,
            """
            config_entry_id config_subentry_id configuration_url disabled_by entry_type hw_version model_id next_name_part \
            parent_device_id primary_config_entry serial_number sw_version via_device_id
            """)
    }

    private func entry(of area: Area) -> JSON {
        let members: [String: JSON] = [
            "area_id": .string(area.id), "name": .string(area.name), "floor_id": JSON(area.floor), "aliases": [],
            "labels": .array(area.labels.sorted().map(JSON.string)),
        ]
        return filled(members, "humidity_entity_id icon picture temperature_entity_id")
    }

    /// The hub knows a floor or a label by its id alone.
    private func list(of ids: [String], as key: String, _ more: [String: JSON]) -> [UInt8] {
        let entries = Set(ids).sorted().map {
            filled(more.merging([key: .string($0), "name": .string($0)]) { $1 }, "icon")
        }
        return JSON.array(entries).bytes
    }

    /// Adds the members for which the hub has nothing, since clients tell null from a member that is missing.
    private func filled(_ members: [String: JSON], _ nulls: String) -> JSON {
        var all = members
        for key in nulls.utf8.split(separator: UInt8(ascii: " ")) { all[String(Substring(key))] = .null }
        all["created_at"] = 0
        all["modified_at"] = 0
        return .object(all)
    }
}
