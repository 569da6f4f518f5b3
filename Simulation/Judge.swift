import HubCore

/// What went wrong. Those that the hub cannot see coming are hazards, which docs/reliability.md explains.
enum Finding: String, Codable, CaseIterable {
    case unaskedOpening = "an opening with nobody arriving or asking"
    case unwarnedClosing = "a closing without a whole warning"
    case thirdAttempt = "a third attempt to close"
    case forgottenDoor = "a door left open with no closing and no alert"
    case strayFix = "hazard: an opening after a stray fix"
    case missedHomecoming = "hazard: an opening after a homecoming of which no message reached the hub in time"
    case unseenClosing = "hazard: a pulse reverses a closing by hand, with no open sensor"
    case crossedPress = "hazard: a pulse reverses a closing by hand that began under 0.4 s before"

    case ajar = "hazard: a power cut leaves it ajar, within reach of the closed sensor"

    var isHazard: Bool { rawValue.hasPrefix("hazard") }
}

struct Tally: Codable {
    var days = 0
    var (pulses, closings, arrivals, toldInTime, opened, openedOnFoot) = (0, 0, 0, 0, 0, 0)
    var findings: [Case] = []

    struct Case: Codable {
        let finding: Finding
        let seed: Int
        let time: Time
    }

    mutating func add(_ other: Tally) {
        for count in [\Tally.days, \.pulses, \.closings, \.arrivals, \.toldInTime, \.opened, \.openedOnFoot] {
            self[keyPath: count] += other[keyPath: count]
        }
        findings += other.findings
    }
}

/// Stands in the garage, and holds what the devices do against what people did. It never looks into the hub.
final class Judge {
    private static let never = -day
    /// The hub's `left_open_alert`, a travel, and a minute to spare.
    private static let longestSilence = 11 * minute + 15 * second

    var phones: [Phone] = []
    private(set) var tally = Tally()
    private let seed: Int
    private let fittings: Household.Fittings
    private let opener: Opener
    private let network: Network
    private var (arrivedAt, walkedInAt, askedAt, pressedAt, strayedAt) = (never, never, never, never, never)
    private var buzzingSince: Time?
    private var flashes: [Time] = []
    private var attempts = 0
    /// When the open door was last seen to, or nil while it is closed.
    private var attendedAt: Time?

    private var now: Time { network.world.now }

    init(seed: Int, fittings: Household.Fittings, opener: Opener, network: Network) {
        (self.seed, self.fittings, self.opener, self.network) = (seed, fittings, opener, network)
        network.onServiceChange = { [unowned self] in attend() }
    }

    func someoneArrives(onFoot: Bool = false) { if onFoot { walkedInAt = now } else { arrivedAt = now } }
    func someoneAsks() { askedAt = now }
    func phoneStrayed() { strayedAt = now }
    func devicesLostPower() { buzzingSince = nil }

    func pressedByHand() {
        pressedAt = now
        attend()
    }

    func count(_ arrival: Arrival, opened: Bool) {
        tally.arrivals += 1
        guard arrival.wasToldInTime else { return }
        tally.toldInTime += 1
        if opened { tally.opened += 1 }
    }

    func doorMoved() {
        if opener.isClosed { (attempts, attendedAt) = (0, nil) } else if attendedAt == nil { attend(beginning: true) }
    }

    func take(_ message: Message) {
        let isOn = message.payload.elementsEqual("ON".utf8)
        switch message.topic {
        case "relay": if isOn { pulse() }
        case "buzzer": buzzingSince = isOn ? buzzingSince ?? now : nil
        case "light": if isOn { flashes = flashes.suffix(4) + [now] }
        case "hub/events/left_open", "hub/events/door_problem": attend()
        case "hub-pin/main": network.forget(message.topic)
        default: break
        }
    }

    private func pulse() {
        let before = opener.motion
        opener.press()
        tally.pulses += 1
        guard opener.motion != before else { return }
        if opener.motion == .up { judgeOpening(reverses: before == .down) }
        guard opener.motion == .down else { return }
        tally.closings += 1
        attempts += 1
        attend()
        if attempts > 2 { report(.thirdAttempt) }
        if now - (buzzingSince ?? now) < 5 * second || flashes.count(where: { now - $0 <= 6 * second }) < 5 {
            report(.unwarnedClosing)
        }
    }

    private func judgeOpening(reverses: Bool) {
        if now - arrivedAt <= 3 * minute || now - askedAt <= minute { return }
        if now - walkedInAt <= 3 * minute {
            tally.openedOnFoot += 1
            return
        }
        if reverses, now - pressedAt < 15 * second, !fittings.hasOpenSensor { return report(.unseenClosing) }
        // The door needs 0.3 s to leave its magnet.
        if reverses, now - pressedAt < 400 { return report(.crossedPress) }
        if !reverses, phones.contains(where: \.wasMissed) { return report(.missedHomecoming) }
        report(!reverses && now - strayedAt < hour ? .strayFix : .unaskedOpening)
    }

    /// Only time in which the hub could have spoken counts against it.
    private func attend(beginning: Bool = false) {
        guard beginning || attendedAt != nil else { return }
        attendedAt = now
        network.world.after(Self.longestSilence) { [self, then = now] in
            if attendedAt == then, network.isInService { report(.forgottenDoor) }
        }
    }

    private func report(_ finding: Finding) {
        tally.findings.append(
            .init(
                finding: opener.touchesBottom && opener.height > 0 && opener.motion != .up ? .ajar : finding,
                seed: seed, time: now))
    }
}
