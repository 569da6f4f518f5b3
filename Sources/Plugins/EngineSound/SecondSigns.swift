import HubCore
import Services

/// The signs that must agree with a sound before it opens a door, since anyone can play a sound.
final class SecondSigns {
    private static let all = ["someone_home", "car_inside", "someone_entered"]

    private let hub: Context
    private let door: EntityID
    private let needs: [String]
    private let carInside: [EntityID]
    private let entrances: [EntityID]
    private let enteredWithin: Duration
    private var enteredAt: Duration?

    init(_ config: Config, door: String, hub: Context) {
        self.hub = hub
        self.door = EntityID(.cover, door)
        needs = config.has("needs") ? config.list("needs", .word(Self.all)) : Self.all
        carInside = config.entities("car_inside")
        entrances = config.entities("someone_entered")
        enteredWithin = config.value(
            "entered_within", .duration(from: .seconds(10), to: .seconds(3600)), default: .seconds(300))
        hub.onceAllDeclared { [self] in
            for entity in entrances.compactMap(hub.entities.expect) {
                // A door that stands open all day says nothing, and neither does a sensor that comes back.
                entity.observe { [self] change in
                    if change.isNews, Set([change.old.state, change.new.state]) == ["on", "off"] {
                        enteredAt = hub.now.uptime
                    }
                }
            }
        }
    }

    /// Refuses signs that nothing could ever give.
    func check(_ config: Config) {
        let sources = [hub.services.instances(of: "people").count, carInside.count, entrances.count]
        for (need, count) in zip(Self.all, sources) where needs.contains(need) && count == 0 {
            config.fault(
                "door", "a sound alone must not open it, and nothing tells the hub \(need)",
                fix:
                    "Add \(need == "someone_home" ? "the key people" : need + ": ENTITY"), or list the other signs under needs"
            )
        }
        if !needs.contains("car_inside"), !needs.contains("someone_entered") {
            config.note(
                "needs", "whoever plays the car's sound near the microphone can open the door",
                fix: "Add someone_entered")
        }
        hub.onceAllDeclared { [self] in
            if hub.services.all(UnsensedClosing.self).contains(where: { $0.door == door.name }) {
                config.fault(
                    "door", "it has no closed_sensor, so a start could never open it", fix: "Add one, or opens: false")
            }
        }
    }

    /// Why a start opens nothing now, as a clause.
    var objection: String? {
        guard let cover = hub.entities[door], cover.state == "closed", cover.attributes["assumed"] == false else {
            return "no sensor says that it is closed"
        }
        if needs.contains("someone_home"),
            !hub.services.instances(of: "people").contains(where: {
                hub.entities[EntityID(.person, $0)]?.state == "home"
            })
        {
            return "nobody is known to be at home"
        }
        if needs.contains("car_inside"), !carInside.contains(where: { hub.entities[$0]?.state == "on" }) {
            return "the car is not known to be inside"
        }
        if needs.contains("someone_entered"), enteredAt.map({ hub.now.uptime - $0 <= enteredWithin }) != true {
            return "nobody has come into the garage in the last \(enteredWithin.spoken)"
        }
        return nil
    }

    /// Forgets that someone came in, since one entry is good for only one opening.
    func spend() { enteredAt = nil }
}
