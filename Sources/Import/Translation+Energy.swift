import HubCore

// This file translates the energy's settings.
extension Translation {
    /// Home Assistant counts only the devices that are named, so the hub is told to find no others.
    mutating func takeEnergy() {
        let settings = storage["energy"]
        var roles: [String: [JSON]] = [:]
        let foreign = storage.foreignEntities
        func add(_ statistic: JSON, as role: String, priceIn source: JSON = .null, suffix: String = "") {
            guard let id = statistic.string.map({ StatisticsImport.id(ofStatistic: $0) }),
                !roles.values.joined().contains(where: { $0["meter"] == .string(id) })
            else { return }
            if source[role == "export" ? "stat_compensation" : "stat_cost"] != .null {
                leftOut.append(
                    ("the further cost of \(id)", "the hub works cost out from a price. Write one under energy"))
            }
            var price = source["entity_energy_price\(suffix)"]
            if let entity = price.string, let platform = foreign[entity] {
                leftOut.append(
                    ("the energy's price \(entity)", "it comes from \(platform). Write a price under energy"))
                price = .null
            }
            roles[role, default: []].append([
                "meter": .string(id), "price": price == .null ? source["number_energy_price\(suffix)"] : price,
            ])
        }
        for source in settings["energy_sources"].array ?? [] {
            switch source["type"].string ?? "" {
            case "grid":
                for flow in source["flow_from"].array ?? [source] {
                    add(flow["stat_energy_from"], as: "grid", priceIn: flow)
                }
                for flow in source["flow_to"].array ?? [source] {
                    add(
                        flow["stat_energy_to"], as: "export", priceIn: flow,
                        suffix: source["flow_to"] == .null ? "_export" : "")
                }
            case "battery":
                let flows = [
                    ("battery_out", "from", ["to_home", "to_grid"]), ("battery_in", "to", ["from_grid", "from_solar"]),
                ]
                for (role, whole, parts) in flows {
                    for key in source["stat_energy_\(whole)"] == .null ? parts : [whole] {
                        add(source["stat_energy_\(key)"], as: role)
                    }
                }
            case let type where ["solar", "gas", "water"].contains(type):
                add(source["stat_energy_from"], as: type, priceIn: source)
            case let type:
                leftOut.append(("the energy's source \(type)", "the hub works the house's use out from the others"))
            }
        }
        for device in settings["device_consumption"].array ?? [] {
            if device["included_in_stat"] == .null {
                add(device["stat_consumption"], as: "devices")
            } else {
                leftOut.append(
                    ("the energy of \(device["stat_consumption"].string ?? "")", "it is a part of another device's"))
            }
        }
        if ["water", "gas"].contains(where: { settings["device_consumption_\($0)"].array?.isEmpty == false }) {
            leftOut.append(("the water and gas of single devices", "the hub shows only the house's"))
        }
        guard !roles.isEmpty else { return }
        let members = roles.mapValues(JSON.array).merging([
            "exclude": ["*"], "currency": JSON(setting("currency")?.text),
        ]) { $1 }
        pieces.append(Piece("energy", nil, root.making(json: .object(members))))
    }
}
