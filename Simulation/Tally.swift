/// What went wrong. Those that the hub cannot see coming are hazards, which docs/reliability.md explains.
enum Finding: String, Codable, CaseIterable {
    case unaskedOpening = "an opening with nobody arriving or asking"
    case unwarnedClosing = "a closing without a whole warning"
    case thirdAttempt = "a third attempt to close"
    case forgottenDoor = "a door left open with no closing and no alert"
    case unseenDoor = "a door left open with no alert while the hub shows that it cannot see it"
    case missedClosing = "a door that the hub opened and did not try to close"
    case stoppedDoor = "a pulse that stops a moving door"
    case raisedStoppedDoor = "a pulse that raises a door which had stopped on its way down"
    case relayLeftOn = "a relay that stays on for 3 s while the hub can reach it"
    case brokenBeam = "a pulse while the beam sensor is broken"
    case strayFix = "hazard: an opening after a stray fix"
    case missedHomecoming = "hazard: an opening after a homecoming of which no message reached the hub in time"
    case unseenTravel = "hazard: a pulse meets a door that a hand set moving where it has no sensor"
    case crossedPress = "hazard: a pulse meets a door that a hand set moving too late for its sensor to tell the hub"
    case ajar = "hazard: a power cut or such a pulse leaves it ajar, within reach of the closed sensor"
    case secondAttempt = "hazard: the next attempt raises a door that such a pulse has stopped"
    case relayOutOfReach = "hazard: a relay stays on until the hub can reach it again"
    case deadWarner = "hazard: a light or buzzer that cannot confirm has dropped off, and the broker does not know yet"
    case sleepingBeam = "hazard: a pulse while something is in a sleeping beam that no order can wake"

    var isHazard: Bool { knownRate > 0 }

    /// With devices that are wired or can be asked, no outage excuses it.
    var isRuledOutByProof: Bool { [.unaskedOpening, .unwarnedClosing, .brokenBeam, .stoppedDoor].contains(self) }

    /// Cases in a household-year.
    var knownRate: Double {
        switch self {
        case .unseenTravel: 6
        case .secondAttempt: 1.7
        case .crossedPress: 0.22
        case .deadWarner, .sleepingBeam: 0.035
        case .strayFix, .missedHomecoming, .ajar, .relayOutOfReach: 0.015
        default: 0
        }
    }

    /// The most cases in a household-year that pass, where the devices had left the hub in the dark.
    var rateInTheDark: Double {
        switch self {
        case .forgottenDoor: 0.24
        case .unwarnedClosing: 0.026
        case .brokenBeam: 0.015
        case .unaskedOpening: 0.006
        case .missedClosing, .stoppedDoor, .raisedStoppedDoor: 0.015
        default: 0
        }
    }
}

struct Tally: Codable {
    /// The kinds of relay, sensor and phone, in the tally of one household.
    var kinds: [String] = []
    var (days, daysWithOpenSensor, daysWithProof) = (0, 0, 0)
    var (pulses, closings, openedOnFoot) = (0, 0, 0)
    /// Of the arrivals by car that met a closed door.
    var (arrivals, opened, toldInTime, openedInTime) = (0, 0, 0, 0)
    var findings: [Case] = []

    struct Case: Codable {
        let finding: Finding
        let seed: Int
        let time: Time
        let hasOpenSensor: Bool
        /// Something has been cut off since the door last opened and closed undisturbed, or a ratgdo is mistaken.
        let wasInTheDark: Bool

        var rate: Double { wasInTheDark ? finding.rateInTheDark : finding.knownRate }
    }

    mutating func add(_ other: Tally) {
        for count in [
            \Tally.days, \.daysWithOpenSensor, \.daysWithProof, \.pulses, \.closings, \.arrivals, \.toldInTime,
            \.opened, \.openedInTime,
            \.openedOnFoot,
        ] {
            self[keyPath: count] += other[keyPath: count]
        }
        findings += other.findings
    }
}
