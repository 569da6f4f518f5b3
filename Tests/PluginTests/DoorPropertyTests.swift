import HubCore
import Testing

/// Random commands, sensor changes and outages, judged only by what went over the wire.
@Suite struct DoorPropertyTests {
    @Test(arguments: 0..<30 as Range<UInt64>) func noPulseIsUnwarnedUnlessTheDoorReadsClosed(seed: UInt64) throws {
        var chance = SeededGenerator(seed: seed)
        let house = try House(door: "obstruction_sensor: beam", "close_if_left_open: 20s")
        var (reed, beam, time, seen, closings) = ("closed", "closed", 0.0, 0, 0)

        func judgeNewPulses() {
            for pulse in house.pulses.dropFirst(seen) {
                seen += 1
                guard reed != "closed" else { continue }
                let began = house.times("buzzer", "ON").last { $0 <= pulse } ?? pulse
                #expect(pulse - began > 4.999, "the pulse at \(pulse) had no whole warning")
                #expect(!house.times("buzzer", "OFF").contains { began < $0 && $0 < pulse })
                #expect(beam == "closed", "the pulse at \(pulse) came with the beam broken")
                closings += 1
                #expect(closings <= 2, "the pulse at \(pulse) was a third attempt")
            }
        }

        for _ in 0..<150 {
            time += [0.25, 0.5, 2, 6, 25].randomElement(using: &chance)!
            house.at(time)
            judgeNewPulses()
            if house.door == "closed" { closings = 0 }
            switch Int.random(in: 0..<12, using: &chance) {
            case 0..<5: house.command(["OPEN", "CLOSE", "TOGGLE", "STOP", "RELEASE"].randomElement(using: &chance)!)
            case 5..<8:
                reed = reed == "closed" ? "open" : "closed"
                house.send("reed", reed)
            case 8:
                beam = beam == "closed" ? "open" : "closed"
                house.send("beam", beam)
            case 9: house.send("buzzer/status", Bool.random(using: &chance) ? "online" : "offline")
            case let outage:
                house.hub.setBroker(up: false)
                if outage == 10 { try house.restart(at: time, reed: nil) }
                house.hub.setBroker(up: true)
                house.hub.receive("reed", reed, retained: true)
                house.hub.receive("beam", beam, retained: true)
            }
            judgeNewPulses()
            if house.door == "closed" { closings = 0 }
        }
        #expect(seen > 0)
    }
}
