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
    case cutWhileFalling = "hazard: a closing raises a door that a power cut stopped where no sensor shows it"
    case missedBounce = "hazard: a ratgdo with dry contacts has missed the door leaving the floor just as it got there"
    case unheardSensor = "hazard: a sensor that cannot be asked has missed a change, and nothing has shown that"
    case unrecalledOrder = "hazard: a Konnected presses after its own warning, in which the hub lost touch with it"
    case lostOrder = "hazard: the order to close is lost, since the relay has just dropped off"

    var isHazard: Bool { knownRate > 0 }

    /// Cases in a year of an ordinary house.
    var knownRate: Double {
        switch self {
        case .unseenTravel: 6
        case .secondAttempt: 1.7
        case .crossedPress: 0.22
        case .deadWarner, .sleepingBeam: 0.035
        case .strayFix, .missedHomecoming, .ajar, .relayOutOfReach, .cutWhileFalling, .missedBounce, .unheardSensor,
            .lostOrder, .unrecalledOrder:
            0.015
        default: 0
        }
    }
}

/// The counts of one household, or the sum of several.
struct Tally: Codable {
    struct Case: Codable {
        let finding: Finding
        let seed: Int
        let time: Time
        let hasOpenSensor: Bool
        let hasProof: Bool
    }

    /// The kinds of device and phone, in the tally of one household.
    var kinds: [String] = []
    var isCrowded = false
    var days = 0
    var daysWithProof = 0
    var pulses = 0
    var closings = 0
    var openedOnFoot = 0
    // These count only the arrivals by car that met a closed door.
    var arrivals = 0
    var opened = 0
    var toldInTime = 0
    var openedInTime = 0
    var findings: [Case] = []

    var years: Double { Double(days) / 365 }
}

extension Tally {
    init(sumOf tallies: [Tally]) {
        self.init(findings: tallies.flatMap(\.findings))
        for count in [
            \Tally.days, \.daysWithProof, \.pulses, \.closings, \.openedOnFoot, \.arrivals, \.opened, \.toldInTime,
            \.openedInTime,
        ] {
            self[keyPath: count] = tallies.reduce(0) { $0 + $1[keyPath: count] }
        }
    }
}
