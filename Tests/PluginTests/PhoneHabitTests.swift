import HubCore
import Testing

/// What the OwnTracks apps really send.
@Suite struct PhoneHabitTests {
    @Test func theFixThatFollowsALeaveProvesTheTrip() throws {
        let house = try House()
        house.at(600).fence("mira", "leave")
        house.position("mira", metres: 300, age: 3, ["vel": 45, "t": "c", "created_at": house.time(0)])
        #expect(house.isReady("mira"))
    }

    @Test(arguments: [("leave", 20.0, "not_home"), ("enter", 3000, "home")])
    func theFixThatFollowsACrossingDoesNotUndoIt(event: JSON, metres: Double, place: String) throws {
        let house = try House()
        house.at(600).fence("mira", event)
        house.position("mira", metres: metres, age: 30, ["vel": 45, "t": "c", "created_at": house.time(0)])
        #expect(house.hub.state(of: "person.mira") == place && !house.isReady("mira"))
    }

    @Test func aFixFromBeforeAHomecomingProvesNoNewTrip() throws {
        let house = try House()
        house.at(600).fence("mira", "enter")
        house.at(630).fence("mira", "leave")
        house.position("mira", metres: 300, age: 40, ["vel": 45])
        #expect(!house.isReady("mira"))
    }

    @Test(arguments: [(130.0, true), (3000, false)])
    func leavingTheBeaconLateInATripShowsAHomecomingThatWasMissed(time: Double, staysReady: Bool) throws {
        let house = try House()
        house.at(100).drivesOff("mira")
        house.at(time).beacon("leave")
        #expect(house.isReady("mira") == staysReady)
    }

    @Test func aFreshPingCountsAndAnOldOneIsPassedOver() throws {
        let house = try House()
        house.at(100).drivesOff("mira")
        house.at(4000).position("mira", metres: 10, ["t": "p"])
        house.at(200_000).position("mira", metres: 10, age: 196_000, ["t": "p"])
        #expect(!house.isReady("mira") && !house.hub.log.contains { $0.contains("Dropped") })
    }

    @Test(arguments: [
        ("c", "leave", 300.0, 1414.0, "home"), ("c", "leave", 20, 30, "not_home"), ("l", "leave", 300, 30, "not_home"),
        ("c", "enter", 20, 1414, "not_home"), ("l", "enter", 240, 150, "not_home"), ("l", "enter", 60, 30, "home"),
    ])
    func aCrossingIsNoSurerThanItsFix(kind: JSON, event: JSON, metres: Double, accuracy: Double, place: String) throws {
        let house = try House()
        if event == "enter" { house.at(100).drivesOff("mira") }
        house.at(600).position(
            "mira", metres: metres,
            ["_type": "transition", "t": kind, "event": event, "desc": "home", "acc": .number(accuracy)])
        #expect(house.hub.state(of: "person.mira") == place)
    }
}
