/// What went wrong. Those that the hub cannot see coming are hazards, which docs/reliability.md explains.
enum Finding: String, Codable, CaseIterable {
    case unaskedOpening = "an opening with nobody arriving or asking"
    case unwarnedClosing = "a closing without a whole warning"
    case thirdAttempt = "a third attempt to close"
    case forgottenDoor = "a door left open with no closing and no alert"
    case missedClosing = "a door that the hub opened and did not try to close"
    case stoppedDoor = "a pulse that stops a rising door"
    case brokenBeam = "a pulse while the beam sensor is broken"
    case strayFix = "hazard: an opening after a stray fix"
    case missedHomecoming = "hazard: an opening after a homecoming of which no message reached the hub in time"
    case unseenTravel = "hazard: a pulse meets a door that a hand set moving where it has no sensor"
    case crossedPress = "hazard: a pulse meets a door that a hand set moving under 0.4 s before"
    case ajar = "hazard: a power cut leaves it ajar, within reach of the closed sensor"

    var isHazard: Bool { rawValue.hasPrefix("hazard") }
}

struct Tally: Codable {
    var (days, daysWithOpenSensor) = (0, 0)
    var (pulses, closings, arrivals, toldInTime, opened, openedOnFoot) = (0, 0, 0, 0, 0, 0)
    var findings: [Case] = []

    struct Case: Codable {
        let finding: Finding
        let seed: Int
        let time: Time
        let hasOpenSensor: Bool
    }

    mutating func add(_ other: Tally) {
        for count in [
            \Tally.days, \.daysWithOpenSensor, \.pulses, \.closings, \.arrivals, \.toldInTime, \.opened, \.openedOnFoot,
        ] {
            self[keyPath: count] += other[keyPath: count]
        }
        findings += other.findings
    }
}
