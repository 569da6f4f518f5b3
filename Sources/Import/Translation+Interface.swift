import HubCore

// This file translates what was made in Home Assistant's interface.
extension Translation {
    mutating func takeStorage() {
        func name(_ item: JSON, in domain: String) -> String? {
            storage.name(in: domain, platform: domain, uniqueID: item["id"].string)
        }
        for item in storage.list("zone") { takeZone(root.making(json: item), name: name(item, in: "zone")) }
        for item in storage.list("person") { takePerson(root.making(json: item), name: name(item, in: "person")) }
        for domain in Self.helpers {
            for item in storage.list(domain) {
                let own = name(item, in: domain) ?? item["name"].string?.slug ?? item["id"].string ?? domain
                add(domain, own, helper("\(domain).\(own)", root.making(json: item.without("id"))))
            }
        }
        for entry in storage.configEntries(of: "group") {
            takeGroup(
                of: entry["options"]["group_type"].string ?? "", root.making(json: entry["options"]),
                uniqueID: entry["entry_id"].string)
        }
        for entry in storage.configEntries(of: "template") {
            let options = root.making(json: entry["options"]).renaming(
                ["template_type": nil, "advanced_options": nil, "additional_options": nil, "value_template": "state"],
                adding: [("unique_id", entry["entry_id"].string.map(root.making))]
                    + ["advanced_options", "additional_options"].flatMap {
                        root.making(json: entry["options"][$0]).entries
                    }.map { ($0.key, $0.value) })
            takeTemplates(root.making(members: [(entry["options"]["template_type"].string ?? "", options)]))
        }
        for subentry in storage.configEntries(of: "mqtt").flatMap({ $0["subentries"].array ?? [] }) {
            takeSubentry(subentry)
        }
        for entry in storage.configEntries(of: "time_date") {
            guard let option = entry["options"]["display_options"].string else { continue }
            takeClocks([option])
            if let theirs = storage.name(in: "sensor", platform: "time_date", uniqueID: entry["entry_id"].string) {
                renamings["sensor.\(theirs)"] = "sensor.\(option)"
            }
        }
        for platform in ["generic", "mjpeg"] {
            for entry in storage.configEntries(of: platform) {
                takeCamera(
                    root.making(json: entry["options"]).setting([("name", entry["title"].string.map(root.making))]),
                    name: storage.name(in: "camera", platform: platform, uniqueID: entry["entry_id"].string))
            }
        }
        takeRoomsAndLabels()
        let known =
            [
                "mqtt", "tasmota", "esphome", "group", "template", "sun", "time_date", "generic", "mjpeg", "homekit",
                "utility_meter", "met",
                "remote_calendar", "local_calendar",
            ] + Self.meters.keys
        leftOut += storage.integrations.subtracting(known).sorted().map {
            $0 == "shelly"
                ? (
                    "Shellies of the first generation, and the others' settings, updates and thermostats",
                    "the hub does not find those"
                ) : ("the integration \($0)", "the hub has nothing like it")
        }
        if storage.entities.isEmpty {
            advice.append(
                "\(storage.folder) has no list of entities. Without that folder, the helpers, people and ids from Home Assistant's interface are missing."
            )
        }
    }

    private mutating func takeRoomsAndLabels() {
        let foreign = storage.foreignEntities
        var rooms = [String: [JSON]]()
        var labels = [String: [JSON]]()
        for entity in storage.entities
        where entity["disabled_by"] == .null && foreign[entity["entity_id"].string ?? ""] == nil {
            let device = storage.device(of: entity)
            if let room = entity["area_id"].string ?? device["area_id"].string {
                rooms[room, default: []].append(entity["entity_id"])
            }
            let isSetting = entity["entity_category"] == "config"
            for label in Set(
                [entity, isSetting ? .null : device].flatMap { $0["labels"].array ?? [] }.compactMap(\.string))
            {
                labels[label, default: []].append(entity["entity_id"])
            }
        }
        for area in storage.list("core.area_registry", "areas") {
            guard let id = area["id"].string else { continue }
            let own = area["labels"] == [] ? .null : area["labels"]
            pieces.append(
                Piece(
                    "areas", id,
                    root.making(json: [
                        "name": area["name"], "floor": area["floor_id"], "labels": own,
                        "entities": rooms[id].map(JSON.array) ?? .null,
                    ])))
        }
        for (label, entities) in labels.sorted(by: \.key) {
            pieces.append(Piece("labels", label, root.making(json: ["entities": .array(entities)])))
        }
    }
}
