import HubCore

// This file translates the house itself: its place, broker, people and rooms, and what was made in Home Assistant's
// interface.
extension Translation {
    private func setting(_ key: String) -> YAMLNode? {
        [root.value("homeassistant"), root.making(json: storage["core.config"])].compactMap { $0?.value(key) }.first {
            $0.text != nil
        }
    }

    mutating func takeHouse(mqtt written: YAMLNode?) {
        pieces.append(Piece("hub", nil, root.making(members: [("time_zone", setting("time_zone"))])))
        let entry = storage.configEntries(of: "mqtt").first.map { root.making(json: $0["data"]) } ?? written
        if let entry, let host = entry.value("broker")?.text {
            // Home Assistant uses TLS exactly when it has a certificate, where `auto` stands for the public authorities.
            let certificate = entry.value("certificate")?.text
            let url = "\(certificate == nil ? "mqtt" : "mqtts")://\(host):\(entry.value("port")?.text ?? "1883")"
            var address = root.making(url)
            if entry.value("broker")?.reference != nil { address.reference = .secret("") }
            pieces.append(
                Piece(
                    "mqtt", nil,
                    root.making(members: [
                        ("url", address), ("username", entry.value("username")), ("password", entry.value("password")),
                    ])))
            if ![nil, "auto"].contains(certificate) {
                advice.append("The broker has a certificate authority of its own. Name its file as mqtt.ca_file.")
            }
            if entry.value("client_cert") != nil || entry.value("tls_insecure")?.text?.lowercased() == "true" {
                advice.append("The hub shows the broker no client certificate, and always checks the broker's name.")
            }
            if host == "core-mosquitto" {
                advice.append("core-mosquitto is a name inside Home Assistant. Put that machine's address in mqtt.url.")
            }
        } else {
            advice.append(
                "No broker was found, so the hub would start its own. To use that of your devices, add mqtt: {url: mqtt://HOST:1883}."
            )
        }
        if let latitude = setting("latitude"), let longitude = setting("longitude") {
            takeZone(
                root.making(members: [
                    ("name", root.making("home")), ("latitude", latitude), ("longitude", longitude),
                    ("radius", setting("radius")),
                ]))
        } else {
            advice.append("The house's place was not found. Add it under geofence as home, for people and the sun.")
        }
    }

    mutating func takeDiscovery(coverClasses: [String: String]) {
        let isImperial = ["imperial", "us_customary"].contains(
            (setting("unit_system") ?? setting("unit_system_v2"))?.text)
        let known = storage.entities.filter {
            ["mqtt", "tasmota"].contains($0["platform"])
                && Self.mqttDomains.contains(EntityID($0["entity_id"].string ?? "")?.domain.word ?? "")
        }
        var overrides = known.map { entity -> JSON in
            let isHidden: JSON = entity["hidden_by"] == .null ? .null : true
            return [
                "entity": entity["entity_id"], "unique_id": entity["unique_id"], "name": entity["name"],
                "enabled": .bool(entity["disabled_by"] == .null), "hidden": isHidden,
                "device_class": JSON(coverClasses[entity["entity_id"].string ?? ""]),
            ]
        }
        let listed = Set(known.compactMap { $0["entity_id"].string })
        overrides += coverClasses.filter { !listed.contains($0.key) }.sorted(by: \.key).map {
            ["entity": .string($0), "device_class": .string($1)]
        }
        let discovery: JSON = [
            "temperature_unit": isImperial ? "F" : .null, "entities": overrides.isEmpty ? .null : .array(overrides),
        ]
        pieces.append(Piece("discovery", nil, root.making(json: discovery)))
    }

    mutating func takeZone(_ node: YAMLNode, name known: String? = nil) {
        let wish = known ?? node.value("name")?.text
        let name = wish?.slug == "home" ? "home" : freeName(wish, in: "zone")
        if node.value("passive")?.text == "true" {
            advice.append("zone.\(name) was passive. Here it also names the place of whoever is in it.")
        }
        let radius = node.value("radius")?.text.flatMap(Double.init).map {
            node.making("\(JSON.number($0.rounded()).text)m")
        }
        let fence = node.making(members: [
            ("latitude", node.value("latitude")), ("longitude", node.value("longitude")), ("radius", radius),
        ])
        // A zone named home takes the place of the house's own.
        if let index = pieces.firstIndex(where: { $0.id == "zone.\(name)" }) {
            pieces[index].node = fence
            return
        }
        add("geofence", name, fence, domain: "zone")
    }

    mutating func takePerson(_ title: String?, name known: String? = nil) {
        let name = freeName(known ?? title, in: "person")
        if !pieces.contains(where: { $0.key == "people" }) {
            advice.append("The hub follows people by OwnTracks. Set up each phone with `hubd phone NAME`.")
        }
        add("people", name, root.making(json: ["owntracks": "owntracks/\(name)/phone"]), domain: "person")
    }

    mutating func takeStorage() {
        func name(_ item: JSON, in domain: String) -> String? {
            storage.name(in: domain, platform: domain, uniqueID: item["id"].string)
        }
        for item in storage.list("zone") { takeZone(root.making(json: item), name: name(item, in: "zone")) }
        for item in storage.list("person") { takePerson(item["name"].string, name: name(item, in: "person")) }
        for domain in Self.helpers {
            for item in storage.list(domain) {
                add(
                    domain, name(item, in: domain) ?? item["name"].string?.slug ?? item["id"].string ?? domain,
                    root.making(json: item.without("id")))
            }
        }
        for entry in storage.configEntries(of: "group") {
            takeGroup(
                of: entry["options"]["group_type"].string ?? "", root.making(json: entry["options"]),
                uniqueID: entry["entry_id"].string)
        }
        for entry in storage.configEntries(of: "template") {
            let options = root.making(json: entry["options"]).renaming(
                ["template_type": nil, "advanced_options": nil],
                adding: [("unique_id", entry["entry_id"].string.map(root.making))])
            takeTemplates(root.making(members: [(entry["options"]["template_type"].string ?? "", options)]))
        }
        takeRoomsAndLabels()
        let integrations = Set(storage.list("core.config_entries", "entries").compactMap { $0["domain"].string })
        leftOut += integrations.subtracting(["mqtt", "tasmota", "group", "template", "sun"]).sorted().map {
            ("the integration \($0)", "the hub has nothing like it")
        }
        if pieces.contains(where: { Self.helpers.contains($0.key) }) {
            advice.append("Helpers start afresh, without the values that they had in Home Assistant.")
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
            for label in Set([entity, device].flatMap { $0["labels"].array ?? [] }.compactMap(\.string)) {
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
