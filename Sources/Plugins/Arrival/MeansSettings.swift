import HubCore
import Services

/// A rule's `arrives_by`, `in_car` and `parked`, with the checks across them.
struct MeansSettings {
    let arrivesBy: Means
    private(set) var inCar: EntityID?
    /// The entity that is `on` while the car stands in the garage.
    let parked: EntityID?

    init(_ config: Config, people: [String], beacon: String, hub: Context) {
        let words = Format.word(Means.allCases.reversed().map(\.rawValue))
        arrivesBy = Means(rawValue: config.value("arrives_by", words, default: "car")) ?? .car
        let parking = config.entities("parked")
        parked = parking.first
        if parking.count > 1 { config.fault("parked", "it is one entity", fix: "Give each car a rule of its own") }
        if config.has("in_car") { readInCar(config, people: people) }
        guard arrivesBy != .anything else { return }
        hub.onceAllDeclared {
            guard hub.services.first(KnownBeacon.self, named: beacon, by: \.name)?.isFixed == true else {
                return
            }
            for person in people { hub.services.provide(WatchedApproach(person: person)) }
            let web = hub.services.all(WebAddress.self).first
            let askers = hub.services.all(ArrivalAsker.self)
            if let unasked = people.first(where: { name in web == nil || !askers.contains { $0.person ?? name == name }
            }) {
                config.note(
                    "arrives_by", "when the hub is in doubt, it has no way to send \(unasked) an Open button",
                    fix: "Add \(web == nil ? "web, and " : "")under notify a notifier with person: \(unasked)")
            } else if let web, NetworkAddress.parse(web.url, defaultPort: 1)?.isLoopback == true {
                config.note(
                    "arrives_by", "its Open button leads to \(web.url), which a phone cannot reach", fix: "Set web.url")
            }
        }
    }

    /// Whether the state of an `in_car` entity means in the car, or nil if the state does not tell.
    static func isInCar(_ state: String) -> Bool? {
        ["on": true, "home": true, "connected": true, "off": false, "not_home": false, "disconnected": false][
            state.lowercased()]
    }

    private mutating func readInCar(_ config: Config, people: [String]) {
        let entities = config.entities("in_car")
        if arrivesBy == .anything {
            config.fault("in_car", "it does nothing with arrives_by: anything", fix: "Remove one of the two")
        }
        guard people.count == 1, entities.count == 1 else {
            return config.fault(
                "in_car", "it is one entity, which tells of one person", fix: "Give each person a rule with their own")
        }
        inCar = entities[0]
    }
}
