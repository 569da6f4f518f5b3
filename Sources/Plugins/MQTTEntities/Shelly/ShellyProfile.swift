import HubCore
import Services

/// What a Shelly is and has, without its readings, its place and its network's settings.
struct ShellyProfile {
    static let mostParts = 64

    /// The profile as it is stored.
    let json: JSON

    var prefix: String { json["prefix"].string ?? "" }
    var mac: String { json["mac"].string ?? "" }
    /// The device's own id, such as `shellyplus1-a8032ab12345`.
    var id: String { json["id"].string ?? mac }
    var section: String { "shelly.\(mac)" }
    /// The seconds that a device on batteries sleeps between its reports, at most.
    var sleep: Double? { json["sleep"].number.flatMap { $0 > 0 ? min($0, 1e7) : nil } }

    var parts: [ShellyPart] {
        (json["parts"].object ?? [:]).sorted(by: \.key).compactMap { ShellyPart(key: $0.key, shape: $0.value) }
    }

    init(_ stored: JSON) { json = stored }

    init(prefix: String, info: JSON, config: JSON, status: JSON) throws(Failure) {
        guard let mac = info["mac"].string?.uppercased(), mac.utf8.count == 12, mac.allSatisfy(\.isHexDigit) else {
            throw Failure("it does not say which Shelly it is")
        }
        guard config["mqtt"]["rpc_ntf"] != false else {
            throw Failure("it would report no change. Turn on RPC status notifications in its settings for MQTT")
        }
        let keys = (status.object ?? [:]).keys.filter {
            // A Wall Display lists sensors that it lacks, and a relay that belongs to its thermostat.
            let isMissing = status[$0]["errors"].array?.contains("Sensor driver missing from firmware") == true
            let isThermostats = $0.hasPrefix("switch:") && status["sys"]["relay_in_thermostat"] == true
            return $0.contains(":") && $0.utf8.count <= 30 && !$0.hasPrefix("script:") && !isMissing && !isThermostats
        }
        guard keys.count <= Self.mostParts else { throw Failure("it has over \(Self.mostParts) components") }
        let uses = config["sys"]["ui_data"]["consumption_types"].array ?? []
        func text(_ value: JSON) -> JSON { JSON(value.string?.abridged(to: 100)) }
        let shapes = keys.map { ($0, ShellyPart.shape(of: $0, config: config[$0], status: status[$0], uses: uses)) }
        json = [
            "prefix": .string(prefix), "mac": .string(mac), "id": text(info["id"]), "name": text(info["name"]),
            "model": text(info["model"]),
            "sleep": JSON(status["sys"]["wakeup_period"].number.map { Int(min(max($0, 0), 1e7)) } ?? 0),
            "parts": .object(Dictionary(shapes) { $1 }),
        ]
    }

    /// `relay` gives the section that has a switch as a door's relay, if any does.
    func descriptions(relay: (ShellyPart) -> String?) -> [EntityDescription] {
        let parts = parts
        return parts.flatMap { part in
            part.entities(channel: channel(of: part, among: parts)).map { entity in
                var members = EntityDescription.placing(entity.members, below: part.key)
                    .merging(commonMembers) { own, _ in own }
                members["unique_id"] = "shelly:\(mac)-\(part.key)\(entity.id.isEmpty ? "" : "-")\(entity.id)"
                var description = EntityDescription(
                    "\(part.key) \(entity.id)".trimmed, platform: entity.platform, members)
                if part.kind == "switch", entity.id.isEmpty { description.twinOf = relay(part) }
                description.garageLines =
                    "  # A Shelly's cover cannot drive a door. Wire its switch to the opener's button, as docs/hardware.md shows."
                return description
            }
        }
    }

    private var commonMembers: [String: JSON] {
        let name = json["name"].string.flatMap { $0.isEmpty ? nil : $0 } ?? id
        let device: JSON = [
            "identifiers": .string(mac), "name": .string(name), "manufacturer": "Shelly", "model": json["model"],
        ]
        // A sleeper may miss one report.
        return sleep.map { ["device": device, "expire_after": .number($0 * 2 + 60)] }
            ?? ["device": device, "availability_topic": "presence"]
    }

    /// The words that tell a part's entities from those of the device's other parts, as Home Assistant chooses them.
    private func channel(of part: ShellyPart, among parts: [ShellyPart]) -> String? {
        let main = parts.first { $0.kind == part.mainKind && $0.number == part.number } ?? part
        if let name = main.shape["name"].string, !name.isEmpty, main.kind != "em" { return name }
        let family = ShellyPart.lights.keys.contains(main.kind) ? Array(ShellyPart.lights.keys) : [main.kind]
        guard main.kind == "input" || parts.count(where: { family.contains($0.kind) }) > 1 else { return nil }
        let words = [
            "switch": "Output", "em1": "Energy Meter", "cct": "CCT light", "rgb": "RGB light", "rgbw": "RGBW light",
        ]
        if let word = words[main.kind] { return "\(word) \(main.number)" }
        return ["input", "cover", "light", "rgbcct"].contains(main.kind)
            ? "\(main.kind.withCapital) \(main.number)" : nil
    }
}

extension String {
    var withCapital: String { prefix(1).uppercased() + dropFirst() }
}
