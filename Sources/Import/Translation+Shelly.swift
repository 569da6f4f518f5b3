import HubCore

// This file carries over the Shellies of the second generation and later, which the hub finds on the broker.
extension Translation {
    mutating func takeShellies() {
        guard storage.entities.contains(where: { HomeAssistantStorage.shellyID(of: $0) != nil }) else { return }
        advice.append("Turn on MQTT in each Shelly, with the hub's broker. Home Assistant spoke to them directly.")
    }
}

extension HomeAssistantStorage {
    private static let shellyOutputs = ["switch", "cover", "light", "cct", "rgb", "rgbw", "rgbcct"]
    private static let shellyReadings = """
        power aprt_power pf voltage current freq energy ret_energy temperature temperature_tc humidity_rh illuminance voltmeter battery
        external_power smoke flood motion occupancy input analoginput pulse_counter counter_frequency overtemp
        overpower overvoltage overcurrent act_power total_act total_act_ret total_act_energy total_act_ret_energy total_act_power
        total_aprt_power total_current
        """.split(whereSeparator: \.isWhitespace).map(String.init)

    /// The unique id that a Shelly's entity has in the hub, or nil if the hub makes no such entity.
    static func shellyID(of entry: JSON) -> String? {
        guard entry["platform"] == "shelly", let words = entry["unique_id"].string?.split(separator: "-"),
            (2...3).contains(words.count), words[1].contains(":")
        else { return nil }
        let (stem, kind) = ("shelly:\(words[0].uppercased())-\(words[1])", String(words[1].prefix { $0 != ":" }))
        guard words.count == 3 else { return (shellyOutputs + ["input"]).contains(kind) ? stem : nil }
        // Home Assistant adds the component's kind to some of its words.
        var reading = words[2].hasSuffix("_\(kind)") ? String(words[2].dropLast(kind.count + 1)) : String(words[2])
        if reading == "switch_pf" { reading = "pf" }
        let isOfPhase = ["a_", "b_", "c_"].contains(where: reading.hasPrefix)
        return shellyReadings.contains(isOfPhase ? String(reading.dropFirst(2)) : reading) ? "\(stem)-\(reading)" : nil
    }
}
