import HubCore

/// An entity that the owner has described in the configuration, with the members that discovery takes.
final class HandWritten<Kind: Platform>: Plugin {
    static var key: String { "mqtt_\(Kind.domain)" }
    static var help: Help {
        Help(
            "A device's topics as an entity of the domain `\(Kind.domain)`.",
            keysAre: "Its keys mean what they do in Home Assistant's MQTT integration:")
    }

    init(_ config: Config, hub: Context) {
        let parts = SharedParts.shared(in: hub)
        let settings = Settings(config)
        let wiring = Wiring(settings, parts: parts)
        let wired = wiring.wired
        let entity = hub.declare(.init(word: Kind.domain))
        if Codes.platforms.contains(Kind.domain) {
            wiring.isSecret = config.optional("secret", .flag) ?? (Codes.isName(config.name) ? true : nil)
        }
        wiring.wire(Kind.self)
        wired.attach(to: entity)
        if let isHidden = config.optional("hidden", .flag) { entity.isHidden = isHidden }
        entity.title = config.optional("name", .line)
        entity.device = config.has("device") ? parts.device(settings.section("device")) : nil
        entity.area = config.optional("area", .line)
        entity.onPretend = { wired.pretend($0) }
        config.passOver("unique_id", "icon")
        hub.onBrokerChange(wired.brokerChanged)
        if wired.isGarageDoor, !wired.outlets.isEmpty {
            config.fault(
                "device_class", "a garage door or a gate needs the door rules",
                fix: "Put it under garage, with mqtt_cover as its relay")
        }
        if wired.entrance != nil {
            wired.isTrusted = config.value("trust_broker", .flag, default: false)
            parts.guards.protectWritten(wired.outlets.map(\.topic))
        }
        hub.onceAllDeclared {
            for outlet in wired.outlets where hub.claims.isReserved(topic: outlet.topic) {
                config.fault(
                    outlet.key, "it belongs to the hub or to one of its devices, whose rules this would get round",
                    fix: "Use that entity instead")
            }
        }
    }
}
