import HubCore

/// A beacon fixed at the garage, which phones hear, or a tag in the car, which listeners at the garage hear.
package final class Beacon: Plugin {
    package static let key = "beacon"

    package init(_ config: Config, hub: Context) {
        let id = BeaconID(config)
        let awayAfter = config.value("away_after", .duration(from: .seconds(5)), default: .seconds(60))
        config.require("heard_by", example: "phones")
        if config.isScalar("heard_by") {
            _ = config.value("heard_by", Self.phones)
            for person in config.names(under: "people") { FixedBeacon.watch(config.name, from: person, hub: hub) }
        } else {
            let listeners = config.sections("heard_by")
            if config.isEmptyList("heard_by") { config.fault("heard_by", "it is empty", fix: Self.advice) }
            _ = Tag(id, awayAfter: awayAfter, gateways: listeners.flatMap(Gateway.all(in:)), hub: hub)
        }
    }

    private static let advice = "Write phones, or a list with entries like `- espresense: ROOM` or `- theengs: GATEWAY`"

    private static var phones: Format<String> {
        Format(example: "phones", placeholder: "") { text throws(BadValue) in
            guard text.lowercased() == "phones" else { throw BadValue("is no listener", fix: advice) }
            return "phones"
        }
    }
}
