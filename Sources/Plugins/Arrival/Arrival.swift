import HubCore
import Services
import Signals

/// Opens a door when someone comes back from a trip.
public final class Arrival: Plugin {
    public static let key = "arrival"
    public static let help = Help(
        "Opens a door when someone comes back from a trip.",
        keys: [
            "person": "Each is judged alone.", "beacon": "What shows that they have arrived.",
            "door": "The door to open.", "min_distance": "A trip is real once it goes this far, or shows driving.",
            "min_away": "How long the rule must have been ready.",
            "within": "A tag must also come this close, `1m` to `100m`.",
            "window": "Ready ends once the person has been home this long, `10s` at least.",
            "arrives_by": "What they must come by. `bicycle` includes cars. In doubt, the hub asks.",
            "parked": "An entity that is `on` while the car is in the garage. Then an arrival only asks.",
            "in_car": "An entity that is `on` while the person is in the car, such as their phone's link to it.",
        ])

    public static var commands: [Subcommand] {
        [
            .remote(
                "arrival simulate-exit", operands: ["[RULE]"],
                summary: "Make a rule ready, to try it without driving off.")
        ]
    }

    private final class Traveller {
        let name: String
        let rule: String
        let memory: Stored<Trip.Memory>
        let timer: HubTimer
        var trip: Trip

        init(_ name: String, rule: String, rules: Trip.Rules, hub: Context) {
            self.name = name
            self.rule = rule
            memory = hub.stored("trip.\(name)", default: Trip.Memory())
            timer = hub.timer()
            // The trip that a backup remembers ended long ago.
            if hub.lifecycle.occasion == .restore { memory.value = Trip.Memory() }
            trip = Trip(rules, memory: memory.value, now: hub.now)
        }

        func status() -> KeyValuePairs<String, JSON> {
            [
                "name": .string(rule), "person": .string(name), "at_home": .bool(trip.isInside),
                "at_garage": trip.presence == .unknown ? "unknown" : .bool(trip.presence == .heard),
                "ready": .bool(trip.isReady), "why": .string(trip.why),
            ]
        }

        /// A position that changes nothing else is not worth a write.
        func save() {
            var unchanged = memory.value
            unchanged.newestPosition = trip.memory.newestPosition
            if unchanged == trip.memory { memory.setLazily(unchanged) } else { memory.value = trip.memory }
        }
    }

    private let hub: Context
    private let beacon: String
    private let door: String
    private let travellers: [Traveller]
    private let ready: Entity
    private var doorState = "unknown"

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        let people = Self.people(config, hub: hub)
        beacon = config.value("beacon", config.reference(to: "beacon"))
        door = config.value("door", config.reference(to: "garage"))
        let means = MeansSettings(config, people: people, beacon: beacon, hub: hub)
        let rules = Trip.Rules(
            minDistance: config.value("min_distance", .length(0...1_000_000), default: 1000),
            minAway: config.value("min_away", .duration(), default: .seconds(60)),
            window: config.value("window", .duration(from: .seconds(10)), default: .seconds(600)),
            within: config.optional("within", .length(1...100)), arrivesBy: means.arrivesBy)
        hub.onceAllDeclared { [beacon] in
            guard rules.within != nil,
                hub.services.first(KnownBeacon.self, named: beacon, by: \.name)?.isFixed == true
            else { return }
            config.fault(
                "within", "phones measure no distance while the app is in the background",
                fix: "Use a tag, or remove within")
        }
        hub.onceAllDeclared {
            // The hub does not lower the distance by itself, since a stroll past the fence would then open the door.
            for tracker in hub.services.all(PlacesOnlyTracker.self)
            where rules.minDistance > 0 && people.contains(tracker.person) {
                config.fault(
                    "person", "\(tracker.person)'s tracker tells no distance, so the rule would never become ready",
                    fix:
                        "Give them a rule with min_distance: 0m, which takes each departure for a trip, or use OwnTracks"
                )
            }
        }
        if !hub.services.instances(of: "geofence").contains(FenceReport.home) {
            config.fault(nil, "arrival needs to know where home is", fix: "Add a geofence named home")
        }
        travellers = people.map { Traveller($0, rule: config.name, rules: rules, hub: hub) }
        ready = hub.declare(.binarySensor, "\(config.name)_ready")

        for traveller in travellers {
            hub.status.addRow(to: "arrivals", traveller.status)
            hub.signals.on(FenceReport.self, about: "\(FenceReport.home)/\(traveller.name)") {
                self.handle(.fence($0), for: traveller)
            }
            hub.signals.on(PlaceLost.self, about: traveller.name) { _ in self.handle(.placeLost, for: traveller) }
            for subject in [beacon, "\(beacon)/\(traveller.name)"] {
                hub.signals.on(BeaconReport.self, about: subject) { self.handle(.beacon($0), for: traveller) }
            }
        }
        hub.onceAllDeclared { [self] in
            let known = hub.services.first(KnownBeacon.self, named: beacon, by: \.name)
            for traveller in travellers { traveller.trip.tagLingers = known?.awayAfter ?? .zero }
        }
        if means.arrivesBy != .anything { gatherEvidence(inCar: means.inCar) }
        if let parked = means.parked { hub.watch(parked) { self.handleForAll(.parked(by: $0 == "on" ? parked : nil)) } }
        if rules.within != nil {
            hub.signals.on(RangeReport.self, about: beacon) { self.handleForAll(.ranged(metres: $0.metres)) }
        }
        hub.signals.on(DoorClosed.self, about: door) {
            self.handleForAll(.doorClosed(wasOpenedByHub: $0.wasOpenedByHub))
        }
        hub.watch(EntityID(.cover, door)) { [self] state in
            if exchange(&doorState, with: state) == "open", state.hasPrefix("clos") {
                handleForAll(.doorLeftOpenPosition)
            }
        }
        let simulateExit = hub.declare(.button, "\(config.name)_simulate_exit")
        simulateExit.category = "config"
        simulateExit.affectedDoor = EntityID(.cover, door)
        simulateExit.limitBroker(
            to: [], otherwise: .refused("not_allowed", "An exit cannot be simulated through the broker."))
        simulateExit.onAction { [unowned self] _ in
            handleForAll(.exitSimulated)
            return .ok
        }
        hub.commandLine.answer("arrival simulate-exit", named: config.name) { [self] _ in
            handleForAll(.exitSimulated)
            return .accepted("It is ready. Take \(beacon) out of range and bring it back, and door \(door) opens.")
        }
        hub.onBrokerChange { [self] in
            // Someone who came home unseen meanwhile would stay ready, and open the door by walking past it.
            for traveller in travellers
            where hub.isBrokerConnected && traveller.trip.isReady && !traveller.trip.isInside {
                hub.signals.emit(LocationRequest(), about: traveller.name)
            }
        }
        hub.onStart { self.handleForAll(.timePassed) }
    }

    private static func people(_ config: Config, hub: Context) -> [String] {
        config.require("person", example: hub.services.instances(of: "people").first ?? "NAME")
        let people = config.list("person", config.reference(to: "people"))
        if config.isEmptyList("person") { config.fault("person", "it names nobody", fix: "List at least one person") }
        return Set(people).sorted()
    }

    private func gatherEvidence(inCar: EntityID?) {
        hub.onceAllDeclared { [self] in
            guard let home = hub.services.first(Place.self, named: FenceReport.home, by: \.name) else { return }
            for traveller in travellers { traveller.trip.setHome(home) }
        }
        for traveller in travellers {
            hub.signals.on(PhoneReport.self, about: traveller.name) { self.handle(.phone($0), for: traveller) }
        }
        if let inCar { hub.watch(inCar) { self.handleForAll(.inCar(MeansSettings.isInCar($0), entity: inCar)) } }
    }

    private func handleForAll(_ event: Trip.Event) {
        for traveller in travellers { handle(event, for: traveller) }
    }

    private func handle(_ event: Trip.Event, for traveller: Traveller) {
        let person = traveller.name
        for effect in traveller.trip.handle(event, now: hub.now) {
            switch effect {
            case .openDoor(let evidence): open(for: person, evidence: evidence)
            case .askPhone: hub.signals.emit(LocationRequest(), about: person)
            case .explain(let decision):
                record(decision.word, decision.sentence(person: person, beacon: beacon, door: door), person)
            }
        }
        traveller.save()
        traveller.timer.start(at: traveller.trip.nextDeadline) { self.handle(.timePassed, for: traveller) }
        ready.attributes["travellers"] = Listing(travellers.map { $0.status() }).json
        ready.state = travellers.contains(where: \.trip.isReady) ? "on" : "off"
    }

    private func open(for person: String, evidence: String?) {
        let because = evidence.map { ": \($0)" } ?? ""
        let command = Command("open_cover", from: .local(by: person, via: Self.key, reason: "\(person) came home"))
        hub.send(command, to: EntityID(.cover, door)) { [self] reply in
            let note = reply.message.map { " \($0)" } ?? ""
            if reply.error == nil {
                record(
                    "open",
                    "\(person) is back from a trip and \(beacon) is heard, so door \(door) was told to open\(because).\(note)",
                    person)
            } else {
                record("refused", "\(person) came home, but door \(door) was not opened.\(note)", person)
            }
        }
    }

    private func record(_ decision: String, _ reason: String, _ person: String) {
        ready.record("arrival", reason, by: person, details: ["decision": .string(decision), "door": .string(door)])
    }
}
