import HubCore

// This file carries over the devices that run ESPHome.
extension Translation {
    mutating func takeESPHome() {
        let entries = storage.configEntries(of: "esphome").filter {
            $0["disabled_by"] == .null && $0["data"]["host"] != .null
        }
        for entry in entries {
            let data = entry["data"]
            let wish = data["device_name"].string ?? entry["title"].string
            let name = freeName(wish?.first?.isLetter == true ? wish?.abridged(to: 60) : nil, in: "esphome")
            // Home Assistant lets a device read every state. Entries from before it asked about actions allow those too.
            let device: JSON = [
                "host": data["host"], "port": data["port"] == 6053 ? .null : data["port"],
                "key": data["noise_psk"] == "" ? .null : data["noise_psk"],
                "mac": entry["unique_id"].string?.count == 17 ? entry["unique_id"] : .null, "allow_states": ["*"],
                "allow_actions": entry["options"]["allow_service_calls"] == false ? .null : ["*"],
            ]
            pieces.append(Piece("esphome", name, root.making(json: device)))
        }
        guard !entries.isEmpty else { return }
        advice.append(
            "ESPHome devices may read and call what they could before. Narrow their allow_states and allow_actions.")
    }

    /// The unique id that an entity of the registry has in the hub. ESPHome's older ones held no name, but the entry does.
    static func uniqueID(of entry: JSON) -> JSON {
        if let id = HomeAssistantStorage.shellyID(of: entry) { return .string(id) }
        guard entry["platform"] == "esphome", let id = entry["unique_id"].string else { return entry["unique_id"] }
        let (mac, rest) = (id.prefix(17).uppercased(), id.dropFirst(17))
        guard rest.hasPrefix("-") else { return "esphome:\(mac)\(rest)" }
        let device = rest.contains("@") ? rest.split(separator: "@").last ?? "0" : "0"
        return
            "esphome:\(mac)/\(device)/\(rest.dropFirst().prefix { $0 != "-" })/\(entry["original_name"].string ?? "")"
    }
}
