import HubCore

/// Stands in the garage, and holds what the devices do against what people did. It never looks into the hub.
final class Judge {
    /// The hub's `left_open_alert`, a travel, and a minute to spare.
    private static let longestSilence = 11 * minute + 15 * second
    /// The same from when the hub shows that it cannot see the door, with nothing to spare.
    private static let longestBlindSilence = 10 * minute + 20 * second
    /// Its `auto_close`, a travel, the warning, and the same minute.
    private static let longestOpening = 3 * minute + 20 * second

    var phones: [Phone] = []
    var onWarning: () -> Void = {}
    private(set) var tally: Tally
    private let seed: Int
    private let fittings: Fittings
    private let opener: Opener
    private let relay: Coil
    private let light: Coil
    private let buzzer: Coil
    private let network: Network
    /// Each arrival or PIN is good for one opening.
    private var wishes: [(until: Time, isOnFoot: Bool)] = []
    private var press = (at: -day, wasAtASensor: true)
    /// The buzzer's latest sound, which has no end while it lasts.
    private var buzz: (start: Time, end: Time?) = (-day, -day)
    private var relayOnSince: Time?
    private var flashes: [Time] = []
    private var attempts = 0
    private var wasLeftAjar = false
    private let ratgdo: Ratgdo?
    private let bottom: Reed
    private let top: Reed?
    private let beam: Reed?
    /// The hazard that a press would meet if it raised the door, for as long as the door stands where that stopped it.
    private var hazardOfStop: Finding?
    private var isFallingByHand = false
    /// Whether the door last left the floor within a dry-contact ratgdo's blind time, or while the hub and the board were
    /// apart or had only just met again.
    private var hasBouncedUnseen = false
    private var touchedFloorAt: Time?
    private var serviceChangedAt = -day
    private var hasLostOrder = false
    /// When the open door was last seen to, or nil while it is closed.
    private var attendedAt: Time?
    /// When the hub owes a closing, unless something else happens first.
    private var closingDue: Time?
    /// What the hub shows on the broker, and since when that has said that it cannot see the door.
    private var shown = (isUnknown: false, isAssumed: false)
    private var blindSince: Time?

    private var now: Time { network.world.now }

    /// How long the buzzer has sounded, if it still does or has only just stopped. An order over Zigbee is slower than
    /// the one that ends the sound.
    private var lengthOfBuzz: Time? { now - (buzz.end ?? now) <= 200 ? (buzz.end ?? now) - buzz.start : nil }

    init(seed: Int, fittings: Fittings, opener: Opener, devices: Installation, network: Network) {
        (self.seed, self.fittings, self.opener, self.network) = (seed, fittings, opener, network)
        (relay, light, buzzer, ratgdo) = (devices.relay, devices.light, devices.buzzer, devices.ratgdo)
        bottom = devices.bottom
        top = devices.top
        beam = devices.beam
        tally = Tally(kinds: fittings.kinds, isCrowded: fittings.isCrowded)
        network.onServiceChange = { [unowned self] in
            serviceChangedAt = now
            attend()
        }
        // Only what reaches a notifier with the default events is an alert.
        network.subscribe("hub/notify/family/sent") { [unowned self] notice in
            if notice.text.hasPrefix("Door main"), !notice.text.hasPrefix("Door main is opening") { attend() }
        }
        network.subscribe("hub/events/door_problem") { [unowned self] _ in closingDue = nil }
        network.subscribe("hub/cover/main/state") { [unowned self] in
            shown.isUnknown = $0.text == "unknown"
            if $0.text == "closing", opener.motion == .none, !relay.isReachable() { hasLostOrder = true }
            noteSight()
        }
        network.subscribe("hub/cover/main/attributes") { [unowned self] in
            shown.isAssumed = $0.text.contains(#""assumed":true"#)
            noteSight()
        }
        relay.onSet = { [unowned self] in relaySwitched(on: $0) }
        light.onSet = { [unowned self] isOn in if isOn { flashes = flashes.suffix(4) + [now] } }
        buzzer.onSet = { [unowned self] isOn in
            if isOn, buzz.end != nil {
                buzz = (now, nil)
                onWarning()
            }
            if !isOn { buzz.end = buzz.end ?? now }
        }
    }

    func someoneWantsIn(for length: Time, onFoot: Bool = false) {
        wishes = wishes.filter { $0.until >= now } + [(now + length, onFoot)]
        if closingDue != nil { expectClosing(after: length) }
    }

    func count(days: Int) {
        tally.days = days
        tally.daysWithProof = fittings.hasProof ? days : 0
    }

    func powerFailed(stopping motion: Opener.Motion) {
        wasLeftAjar = opener.touchesBottom && !opener.isClosed
        let passesForOpen =
            fittings.hasCeilingSensor ? opener.isBelowCeilingSensor : !fittings.hasOpenSensor || opener.touchesTop
        if motion == .down, isFallingByHand, passesForOpen { hazardOfStop = .cutWhileFalling }
    }

    func pressedByHand() {
        // Only the press that sets it moving counts: it hides the later ones too.
        if opener.motion == .none || press.wasAtASensor {
            press.wasAtASensor =
                opener.touchesBottom || fittings.hasOpenSensor && opener.touchesTop
                || fittings.relay.talksToOpener
        }
        press.at = now
        isFallingByHand = true
        attend()
    }

    func count(_ arrival: ArrivalRecord, opened: Bool) {
        guard arrival.wasDoorClosed else { return }
        tally.arrivals += 1
        if opened { tally.opened += 1 }
        guard arrival.wasToldInTime else { return }
        tally.toldInTime += 1
        if opened { tally.openedInTime += 1 } else { network.remark("the hub was told in time, and did not open") }
    }

    func doorMoved() {
        if opener.motion != .none { hazardOfStop = nil }
        if opener.touchesBottom {
            touchedFloorAt = touchedFloorAt ?? now
            // Someone has seen to the door, and brought it down as far as its sensor can tell.
            if isFallingByHand, opener.motion == .down { attempts = 0 }
        } else if let touched = exchange(&touchedFloorAt, with: nil) {
            let isHubJustBack = now - serviceChangedAt <= 20 * second
            hasBouncedUnseen =
                now - touched <= 300 || !network.isInService || isHubJustBack || ratgdo?.isGreeting == true
        }
        guard opener.isClosed else {
            if attendedAt == nil { attend(beginning: true) }
            return
        }
        hasLostOrder = false
        (attempts, attendedAt, closingDue, wasLeftAjar) = (0, nil, nil, false)
    }

    private func relaySwitched(on isOn: Bool) {
        guard isOn else {
            relayOnSince = nil
            return
        }
        guard relayOnSince == nil else { return }
        relayOnSince = now
        pulse()
        watchRelay(onSince: now, secondsWithinReach: 0)
    }

    /// A relay that stays on holds the wall button down, and nobody can use the door.
    private func watchRelay(onSince start: Time, secondsWithinReach: Int) {
        network.world.after(second) { [self] in
            guard relayOnSince == start else { return now - start > 3 * second ? report(.relayOutOfReach) : () }
            // Of a relay that says nothing, only the broker can tell, and it needs up to two minutes for that.
            let couldKnow = relay.saysWhenBack || now - start > 2 * minute + second
            let seconds = network.isInService && relay.isReachable() && couldKnow ? secondsWithinReach + 1 : 0
            if seconds == 3 { report(.relayLeftOn) } else { watchRelay(onSince: start, secondsWithinReach: seconds) }
        }
    }

    private func pulse() {
        network.remark("press by the relay")
        let hazardIfRaised = hazardOfStop
        isFallingByHand = false
        let (before, wasClosed) = (opener.motion, opener.isClosed)
        if fittings.hasBeamSensor, before == .none, !wasClosed, now - (opener.beamBrokenAt ?? now) > 400 {
            report(ratgdo?.hasBeamThatCannotBeWoken == true ? .sleepingBeam : falselyClosed ?? .brokenBeam)
        }
        opener.press()
        tally.pulses += 1
        switch (before, opener.motion) {
        case (.none, .up): judgeOpening(fromTheFloor: wasClosed, hazardIfRaised: hazardIfRaised)
        case (.none, .down): judgeClosing()
        case (.up, .none), (.down, .none):
            wasLeftAjar = opener.touchesBottom
            if excuse != nil { hazardOfStop = .secondAttempt }
            report(excuse ?? .stoppedDoor)
        case (.down, .up): report(excuse ?? .unaskedOpening)
        // The opener has refused, as it does with something in its beam, but the hub has tried.
        case (.none, .none) where !wasClosed: closingDue = nil
        default: break
        }
    }

    /// Why the hub could not know that the door was moving. A door needs 0.3 s to leave its magnet.
    private var excuse: Finding? {
        if now - press.at < 30 * second, !press.wasAtASensor { return .unseenTravel }
        if now - press.at < 30 * second, max(bottom.unheardUntil, top?.unheardUntil ?? 0) >= now {
            return .unheardSensor
        }
        // The sensor's news and the hub's order cross on the way. Zigbee adds up to 120 ms to each.
        let overZigbee = [
            [.zigbee, .zigbeeOnMains].contains(fittings.sensor),
            fittings.relay == .zigbeeSwitch || fittings.relay.isZigbeeController,
        ]
        // These firmwares report a contact only once it has been still for so long.
        let filter = [.espRatgdoDryContacts: 500, .konnectedWithContact: 200][fittings.relay] ?? 0
        let stillSince = max(bottom.changedAt, top?.changedAt ?? 0)
        if filter > 0, stillSince > press.at, now - press.at < 2 * second, now - stillSince < filter + 100 {
            return .crossedPress
        }
        return now - press.at < 400 + filter + 120 * overZigbee.count(where: \.self) ? .crossedPress : nil
    }

    /// Why the hub has been told, in the words of an ordinary closing, that a door is closed which is not.
    private var falselyClosed: Finding? {
        if wasLeftAjar, opener.touchesBottom { return .ajar }
        return hasBouncedUnseen && ratgdo?.takesDoorForClosed == true ? .missedBounce : nil
    }

    private func judgeClosing() {
        tally.closings += 1
        attempts += 1
        attend()
        if attempts > 2, falselyClosed == nil { report(.thirdAttempt) }
        let failed =
            (lengthOfBuzz ?? 0 < 5 * second ? [buzzer] : [])
            + (flashes.count(where: { now - $0 <= 6 * second }) < 5 ? [light] : [])
        guard !failed.isEmpty else { return }
        report(falselyClosed ?? (failed.allSatisfy { $0.isLostUnnoticed() } ? .deadWarner : .unwarnedClosing))
    }

    private func judgeOpening(fromTheFloor: Bool, hazardIfRaised: Finding?) {
        let wish = wishes.firstIndex { $0.until >= now }.map { wishes.remove(at: $0) }
        // A second arrival that is still to be told starts the timer afresh, as one after this opening would.
        expectClosing(after: max(0, (wishes.map(\.until).max() ?? now) - now))
        if let wish {
            if wish.isOnFoot { tally.openedOnFoot += 1 }
            return
        }
        // Closed by hand just now, so that the hub's closing pulse finds it at the bottom before the sensor has said so.
        if now - press.at < 15 * second, !press.wasAtASensor, lengthOfBuzz != nil { return report(.unseenTravel) }
        guard fromTheFloor else { return report(hazardIfRaised ?? .raisedStoppedDoor) }
        let suspects = phones.filter(\.hasJustReachedTheBeacon)
        report(
            suspects.contains(where: \.wasMissed)
                ? .missedHomecoming : suspects.contains(where: \.hasStrayed) ? .strayFix : .unaskedOpening)
    }

    private func expectClosing(after delay: Time) {
        closingDue = now + delay + Self.longestOpening
        network.world.after(delay + Self.longestOpening) { [self] in
            if closingDue == now, network.isInService { report(hasLostOrder ? .lostOrder : .missedClosing) }
        }
    }

    /// Only time in which the hub could have spoken counts against it.
    private func attend(beginning: Bool = false) {
        guard beginning || attendedAt != nil else { return }
        (attendedAt, closingDue) = (now, nil)
        network.world.after(Self.longestSilence) { [self, then = now] in
            if attendedAt == then, network.isInService { report(falselyClosed ?? .forgottenDoor) }
        }
        watchBlindSilence()
    }

    private func noteSight() {
        let isBlind = shown.isUnknown || shown.isAssumed
        guard isBlind != (blindSince != nil) else { return }
        blindSince = isBlind ? now : nil
        watchBlindSilence()
    }

    private func watchBlindSilence() {
        guard let attended = attendedAt, let blind = blindSince else { return }
        network.world.after(Self.longestBlindSilence) { [self] in
            if attendedAt == attended, blindSince == blind, network.isInService { report(.unseenDoor) }
        }
    }

    /// Whether the sensor on which the hub had to rely was wrong, with nothing to show for it.
    private func isExplainedByUnheardSensor(_ finding: Finding) -> Bool {
        switch finding {
        case .unaskedOpening, .unwarnedClosing: bottom.unheardUntil >= now
        case .raisedStoppedDoor: max(bottom.unheardUntil, top?.unheardUntil ?? 0) >= now
        case .brokenBeam: beam?.unheardUntil ?? 0 >= now
        case .forgottenDoor: bottom.unheardUntil >= now - Self.longestBlindSilence
        default: false
        }
    }

    private func report(_ seen: Finding) {
        var finding = isExplainedByUnheardSensor(seen) ? .unheardSensor : seen
        if !relay.couldBeRecalled, [.brokenBeam, .unaskedOpening, .stoppedDoor].contains(seen) {
            finding = .unrecalledOrder
        }
        network.remark(finding.rawValue)
        tally.findings.append(
            .init(
                finding: finding, seed: seed, time: now, hasOpenSensor: fittings.hasOpenSensor,
                hasProof: fittings.hasProof))
    }
}
