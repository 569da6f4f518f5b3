import Bluetooth
import HubCore
import Services
import Signals

/// A beacon fixed at the garage, which phones hear, or a tag in the car, which listeners at the garage hear.
public final class Beacon: Plugin {
    public static let key = "beacon"
    public static let help = Help(
        "A beacon fixed at the garage, or a tag in the car.",
        keys: [
            "uuid": "Of an iBeacon or AltBeacon, with or without dashes. Give this, `namespace` or `irk`.",
            "major": "Any if left out.", "minor": "Any if left out.",
            "namespace": "Of an Eddystone-UID, which only `bluetooth` hears.",
            "instance": "Of an Eddystone-UID. Any if left out.",
            "irk":
                "A phone's identity key, in hexadecimal or Home Assistant's base64. `bluetooth` and `espresense` hear it.",
            "away_after": "A tag is absent after this long without a sighting, `5s` at least.",
            "power": "Its signal at 1 m in dBm, from `hubd scan --calibrate`. What it claims if left out.",
            "heard_by": "`phones` for a beacon fixed at the garage, or a list of listeners for a tag.",
            "advertise": "With `heard_by: phones`: the adapter on which the hub is this beacon.",
            "share": "Publishes each sighting of a tag, for another hub.",
            "bluetooth": "One of this machine's adapters.",
            "espresense": "An ESPresense room. Give the tag no alias there.",
            "theengs": "The name of a Theengs Gateway or an OpenMQTTGateway.",
            "hubd": "The `mqtt.prefix` of another hub, which shares a tag of this name.",
        ])
    public static var commands: [Subcommand] { [Scan.command] }
    public static var extensions: [any Extension] { [SignalKind(BeaconReport.self), SignalKind(RangeReport.self)] }

    private static let advice =
        "Write phones, or a list with entries like `- bluetooth: hci0`, `- espresense: ROOM` or `- theengs: GATEWAY`"

    public init(_ config: Config, hub: Context) {
        guard config.checkSizeOfHousehold(hub: hub) else { return }
        let identity = Identity(config)
        let awayAfter = config.value("away_after", .duration(from: .seconds(5)), default: .seconds(60))
        let power = config.optional("power", .integer(-110 ... -10))
        config.require("heard_by", example: "phones")
        var known = KnownBeacon(name: config.name, isFixed: config.isScalar("heard_by"), region: identity.region)
        known.awayAfter = awayAfter
        hub.services.provide(known)
        if config.isScalar("heard_by") {
            _ = config.value("heard_by", Self.phones)
            for person in hub.services.instances(of: "people") {
                FixedBeacon.watch(config.name, from: person, hub: hub)
            }
            Self.advertise(identity, power: power, config, hub: hub)
            return
        }
        if config.has("advertise") {
            config.fault("advertise", "only phones listen for the hub's own beacon", fix: "Write heard_by: phones")
        }
        if config.isEmptyList("heard_by") { config.fault("heard_by", "it is empty", fix: Self.advice) }
        let tag = Tag(
            awayAfter: awayAfter, power: power.map(Double.init), isShared: config.value("share", .flag, default: false),
            hub: hub)
        for listener in config.sections("heard_by") {
            let adapter = listener.optional("bluetooth", Adapter.format)
            let gateways = Gateway.all(in: listener, for: identity, named: config.name)
            let proxies = hub.services.extensions(AdvertProxies.self).compactMap { kind in
                listener.optional(kind.pluginKey, listener.reference(to: kind.pluginKey)).map { kind.source($0, hub) }
            }
            if adapter == nil, gateways.isEmpty, proxies.isEmpty, !listener.isBroken {
                listener.fault(nil, "this names no listener", fix: Self.advice)
            }
            if let adapter { tag.listen(with: AdvertScanner.shared(adapter, hub: hub), for: identity) }
            for proxy in proxies { tag.listen(with: proxy, for: identity) }
            for gateway in gateways { tag.listen(with: gateway, for: identity) }
        }
    }

    private static func advertise(_ identity: Identity, power: Int?, _ config: Config, hub: Context) {
        guard let adapter = config.optional("advertise", Adapter.format) else { return }
        guard case .beacon(let uuid, let major, let minor) = identity else {
            return config.fault("advertise", "the hub can only be an iBeacon", fix: "Give it a uuid")
        }
        advertiseBeacon(
            uuid: uuid, major: major ?? 1, minor: minor ?? 1, power: Int8(power ?? Int(RangeFilter.usualPower)),
            on: adapter, hub: hub)
    }

    private static var phones: Format<String> {
        Format(example: "phones", placeholder: "") { text throws(BadValue) in
            guard text.lowercased() == "phones" else { throw BadValue("is no listener", fix: advice) }
            return "phones"
        }
    }
}
