import Bluetooth
import HubCore

/// A beacon fixed at the garage, which phones hear, or a tag in the car, which listeners at the garage hear.
package final class Beacon: Plugin {
    package static let key = "beacon"
    package static var commands: [Subcommand] { [Scan.command] }

    private static let advice =
        "Write phones, or a list with entries like `- bluetooth: hci0`, `- espresense: ROOM` or `- theengs: GATEWAY`"

    package init(_ config: Config, hub: Context) {
        let identity = Identity(config)
        let awayAfter = config.value("away_after", .duration(from: .seconds(5)), default: .seconds(60))
        let power = config.optional("power", .integer(-110 ... -10))
        config.require("heard_by", example: "phones")
        if config.isScalar("heard_by") {
            _ = config.value("heard_by", Self.phones)
            for person in config.names(under: "people") { FixedBeacon.watch(config.name, from: person, hub: hub) }
            Self.advertise(identity, power: power, config, hub: hub)
            return
        }
        if config.has("advertise") {
            config.fault("advertise", "only phones listen for the hub's own beacon", fix: "Write heard_by: phones")
        }
        if config.isEmptyList("heard_by") { config.fault("heard_by", "it is empty", fix: Self.advice) }
        let tag = Tag(awayAfter: awayAfter, power: power.map(Double.init), hub: hub)
        for listener in config.sections("heard_by") {
            let (adapter, gateways) = (
                listener.optional("bluetooth", Adapter.format), Gateway.all(in: listener, for: identity)
            )
            if adapter == nil, gateways.isEmpty, !listener.isBroken {
                listener.fault(nil, "this names no listener", fix: Self.advice)
            }
            if let adapter { tag.listen(with: .shared(adapter, hub: hub), for: identity) }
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
