import HubCore

// This file translates what is fetched from other servers: polled sensors, calendars and the weather.
extension Translation {
    private static let resourceKeys = [
        "resource", "resource_template", "method", "payload", "payload_template", "headers", "params", "timeout",
        "scan_interval",
        "username", "password", "authentication", "verify_ssl", "encoding",
    ]

    /// Translates the older form, in which one sensor has its address among its own keys.
    mutating func takeRest(_ node: YAMLNode, of domain: String) {
        let sensor = node.renaming(Dictionary((Self.resourceKeys + ["platform"]).map { ($0, String?.none) }) { $1 })
        takeRest(node.making(members: Self.resourceKeys.map { ($0, node.value($0)) } + [(domain, sensor)]))
    }

    mutating func takeRest(_ block: YAMLNode) {
        var ids: [String] = []
        var lists: [(String, YAMLNode?)] = []
        for domain in ["sensor", "binary_sensor"] where block[domain] != nil {
            let items = (block.value(domain)?.items ?? []).map { item in
                let name =
                    storage.name(in: domain, platform: "rest", uniqueID: item.value("unique_id")?.text)
                    ?? freeName(item.value("name")?.text ?? "REST \(domain)", in: domain)
                ids.append("\(domain).\(name)")
                return chosen(for: "\(domain).\(name)", item).setting([
                    ("default_entity_id", item.making("\(domain).\(name)"))
                ])
            }
            lists.append((domain, block.making(items)))
        }
        var piece = Piece("rest", nil, block.setting(lists), id: ids.first)
        piece.furtherIDs = Array(ids.dropFirst())
        pieces.append(piece)
    }

    mutating func takeCalendarsAndWeather() {
        for platform in ["remote_calendar", "local_calendar"] {
            for entry in storage.configEntries(of: platform) {
                let data = entry["data"]
                let name =
                    storage.name(in: "calendar", platform: platform, uniqueID: entry["entry_id"].string)
                    ?? freeName(entry["title"].string, in: "calendar")
                var members = (data.object ?? [:]).filter {
                    ["url", "username", "password", "verify_ssl"].contains($0.key)
                }
                members["name"] = entry["title"]
                if platform == "local_calendar" {
                    members["file"] = "\(name).ics"
                    advice.append(
                        "Copy \(storage.folder)/local_calendar.\(data["storage_key"].string ?? name).ics to \(name).ics, beside the configuration. The hub reads it, but cannot edit it."
                    )
                }
                add("calendar", name, root.making(json: .object(members)))
            }
        }
        for entry in storage.configEntries(of: "met") {
            let own = storage.entities.first { $0["config_entry_id"] == entry["entry_id"] }?["entity_id"].string
                .flatMap(EntityID.init)
            let name = own?.name ?? "forecast_home"
            var members = (entry["data"].object ?? [:]).filter { ["name", "latitude", "longitude"].contains($0.key) }
            for key in ["latitude", "longitude"] { members[key] = members[key] ?? entry["data"]["location"][key] }
            members["units"] = temperatureUnit == "°F" ? "us" : nil
            var piece = Piece("weather", name, root.making(json: .object(members)), id: "weather.\(name)")
            piece.obstacles = [
                Obstacle(
                    "it would tell MET Norway where the house is",
                    change: "put weather.\(name) back, with your email address as its contact")
            ]
            pieces.append(piece)
        }
    }
}
