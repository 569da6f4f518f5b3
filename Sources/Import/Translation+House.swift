import HubCore

// This file translates the house itself: its place, broker, history, HomeKit bridge, zones and people.
extension Translation {
    func setting(_ key: String) -> YAMLNode? {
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
                ]), title: setting("name") ?? setting("location_name") ?? root.making("Home"))
        } else {
            advice.append("The house's place was not found. Add it under geofence as home, for people and the sun.")
        }
    }

    /// Home Assistant keeps a history under any of these keys.
    mutating func takeHistory() {
        guard sections.contains(where: { ["default_config", "history", "recorder"].contains($0.domain) }) else {
            return
        }
        let recorders = sections.filter { $0.domain == "recorder" }.map(\.node)
        let days = recorders.compactMap { $0.value("purge_keep_days")?.text.flatMap { Int($0) } }.last.map {
            "\(min(max($0, 1), 400))d"
        }
        let excluded = recorders.compactMap { $0.value("exclude") }.flatMap { filter in
            func words(_ key: String) -> [String] { filter.value(key)?.items.compactMap(\.text) ?? [] }
            return words("entities") + words("entity_globs") + words("domains").map { "\($0).*" }
        }
        if recorders.contains(where: { $0["include"] != nil }) {
            leftOut.append(("recorder.include", "the hub's history keeps all that is not excluded"))
        }
        pieces.append(
            Piece(
                "history", nil,
                root.making(json: [
                    "keep": JSON(days), "keep_hourly": "3650d",
                    "exclude": excluded.isEmpty ? .null : .array(excluded.map(JSON.string)),
                ])))
    }

    /// The hub is one bridge, so it offers what any of Home Assistant's did. Without a filter that was everything.
    mutating func takeHomeKit() {
        let bridges =
            sections.filter { $0.domain == "homekit" }.flatMap { $0.node.items.isEmpty ? [$0.node] : $0.node.items }
            + storage.configEntries(of: "homekit").filter { $0["source"] != "import" }.map {
                root.making(json: $0["options"])
            }
        guard !bridges.isEmpty else { return }
        let offered = [
            "light", "switch", "input_boolean", "fan", "cover", "lock", "climate", "sensor", "binary_sensor",
        ]
        func words(_ keys: String..., of bridges: [YAMLNode]) -> [String] {
            bridges.flatMap { bridge in
                keys.flatMap { bridge.value("filter")?.value($0)?.items.compactMap(\.text) ?? [] }
            }
        }
        func rule(_ verb: String, of bridges: [YAMLNode], everything: Bool = false) -> JSON {
            let named = words("\(verb)_domains", of: bridges)
            let lists = [
                "entities": words("\(verb)_entities", "\(verb)_entity_globs", of: bridges),
                "domains": offered.filter { everything || named.contains($0) },
            ]
            return .object(lists.filter { !$0.value.isEmpty }.mapValues { .array($0.map(JSON.string)) })
        }
        let hasAll = bridges.contains {
            words("include_domains", "include_entities", "include_entity_globs", of: [$0]).isEmpty
        }
        let homeKit: JSON = [
            "listen": "0.0.0.0:51826", "include": rule("include", of: bridges, everything: hasAll),
            "exclude": rule("exclude", of: bridges),
        ]
        pieces.append(Piece("homekit", nil, root.making(json: homeKit)))
        advice.append("To Apple Home the hub is a new bridge. `hubd homekit` shows its code.")
    }

    mutating func takeZone(_ node: YAMLNode, name known: String? = nil, title: YAMLNode? = nil) {
        let wish = known ?? node.value("name")?.text
        let name = wish?.slug == "home" ? "home" : freeName(wish, in: "zone")
        if node.value("passive")?.text == "true" {
            advice.append("zone.\(name) was passive. Here it also names the place of whoever is in it.")
        }
        let radius = node.value("radius")?.text.flatMap(Double.init).map {
            node.making("\(JSON.number($0.rounded()).text)m")
        }
        let fence = node.making(members: [
            ("name", title ?? node.value("name")), ("latitude", node.value("latitude")),
            ("longitude", node.value("longitude")), ("radius", radius),
        ])
        // A zone named home takes the place of the house's own.
        if let index = pieces.firstIndex(where: { $0.id == "zone.\(name)" }) {
            pieces[index].node = fence
            return
        }
        add("geofence", name, fence, domain: "zone")
    }

    /// A person stands in for their only tracker, if that is of an integration that the hub lacks.
    mutating func takePerson(_ node: YAMLNode, name known: String? = nil) {
        let title = node.value("name")?.text
        let name = freeName(known ?? title, in: "person")
        if let trackers = node.value("device_trackers")?.items.compactMap(\.text), trackers.count == 1,
            storage.entries[trackers[0]]?["platform"] != "mqtt"
        {
            renamings[trackers[0]] = "person.\(name)"
        }
        var piece = Piece(
            "people", name, root.making(json: ["name": JSON(title), "owntracks": "owntracks/\(name)/phone"]),
            id: "person.\(name)")
        piece.shortfalls = [
            Obstacle(
                "person.\(name) has no place yet", change: "give \(title ?? name) a phone, with `hubd phone \(name)`")
        ]
        pieces.append(piece)
    }
}
