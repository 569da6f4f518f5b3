import FoundationEssentials
import HubCore
import Services
import Signals

/// One person under one arrival rule: whether their next arrival opens the door. See docs/arrival.md.
struct Trip {
    struct Rules {
        let minDistance: Double
        let minAway: Duration
        let window: Duration
        /// The distance in metres within which a tag must come.
        let within: Double?
        let arrivesBy: Means
    }

    /// What survives a restart. Dates are the events' own.
    struct Memory: Codable, Equatable {
        var isInside = false
        /// When the person was first inside after the last sign of a trip. A position that drifts outside does not
        /// reset it.
        var homeSince: Date?
        /// When a position first showed this to be a real trip.
        var provenAt: Date?
        var readySince: Date?
        /// The time of the newest position. Positions up to this time say nothing new.
        var newestPosition: Date?
        /// What `arrives_by` made of the last homecoming, as a sentence.
        var verdict: String?
        /// True once the tag has been heard at home while they were on this trip.
        var leftTagBehind: Bool?
    }

    enum Event {
        case fence(FenceReport)
        case beacon(BeaconReport)
        case ranged(metres: Double)
        case phone(PhoneReport)
        /// Whether the person is in the car, or nil while the entity that tells it is unknown.
        case inCar(Bool?, entity: EntityID)
        /// The entity that says that the car is in the garage, if one does.
        case parked(by: EntityID?)
        /// The door was open, and is now closing or closed.
        case doorLeftOpenPosition
        case doorClosed(wasOpenedByHub: Bool)
        case placeLost, exitSimulated, timePassed
    }

    enum Effect: Equatable {
        case openDoor(evidence: String?)
        case askPhone
        case explain(Decision)
    }

    private enum Wait: Equatable {
        case closeness, phone
        /// The arrival waits for the last fix, which an iPhone sends just after the `enter`.
        case lastFix(arrival: Date)
    }

    /// A phone's `enter` older than this is history: the car has stopped waiting.
    private static let freshness = Duration.seconds(60)
    private static let phonePatience = Duration.seconds(120)
    private static let lastFixPatience = Duration.milliseconds(1500)
    /// A queue of old messages takes a moment to arrive whole, and its later ones may undo its first.
    private static let queueGrace = Duration.seconds(5)
    /// This long after a rule becomes ready, the phone has made the beacon's `leave` of driving off.
    private static let longestDeparture = Duration.seconds(300)
    private static let timeToDriveIn = Duration.seconds(30)

    /// A gateway can miss a parked tag for a minute or two, and nobody fetches someone by car in less than this.
    private static let shortestTripOfTag = Duration.seconds(300)
    /// A car's tag is out of range this soon after its driver's phone has shown a trip.
    private static let timeToDriveOff = Duration.seconds(30)

    /// How long a tag counts as heard after its last sighting.
    var tagLingers = Duration.zero
    private let rules: Rules
    private(set) var memory: Memory
    private(set) var presence = BeaconReport.Presence.unknown
    private var absentSince = Date.distantPast
    private var isTag = false
    private var isClose = false
    private var isSimulated = false
    private var windowEnds: Duration?
    private var stretch: LastStretch?
    /// Someone whose `window` has run out may be sitting in the car. Until this time, their first `enter` gets a
    /// question.
    private var mayBeLingeringUntil: Date?
    private var parkedBy: EntityID?
    private var inCar: (isOn: Bool, entity: EntityID)?
    /// What an arrival still waits for.
    private var wait: (for: Wait, until: Duration)?

    var isReady: Bool { memory.readySince != nil }
    var isInside: Bool { memory.isInside }
    var nextDeadline: Duration? { [windowEnds, wait?.until].compactMap(\.self).min() }

    /// Why the rule is ready or not, as things stand.
    var why: String {
        if let wait {
            if case .lastFix = wait.for { return "The beacon is heard, and the phone's last fix is awaited." }
            return
                "The tag is heard, \(wait.for == .phone ? "and the phone has been asked where it is" : "but is not close yet")."
        }
        if isReady { return isInside ? "Back inside the fence, and waiting for the beacon." : "On a trip." }
        if memory.newestPosition == nil { return "The phone has not reported yet." }
        if isInside { return memory.verdict ?? "At home, so a trip must come first." }
        if memory.provenAt == nil { return "Outside the fence, but not far away and not driving." }
        return presence == .heard
            ? "Away, but the beacon is still heard." : "Away, but nothing is listening for the tag."
    }

    init(_ rules: Rules, memory: Memory, now: Moment) {
        self.rules = rules
        self.memory = memory
        startWindow(now)
    }

    /// Tells the trip where home is. Only a rule with `arrives_by` needs to know.
    mutating func setHome(_ home: Place) { stretch = LastStretch(home: home) }

    mutating func handle(_ event: Event, now: Moment) -> [Effect] {
        noteTagLeftBehind(by: now.date)
        switch event {
        case .beacon(let report) where report.source == .elsewhere: return [.explain(.phoneIsFarAway)]
        case .fence(let report): return take(report, now: now) + becomeReady()
        case .beacon(let report): return take(report, now: now) + becomeReady()
        case .ranged(let metres):
            isClose = metres <= rules.within ?? 0
            return wait?.for == .closeness && isClose ? openOrAskPhone(now) : []
        case .phone(let report):
            stretch?.take(report)
            guard case .lastFix(let arrival) = wait?.for else { return [] }
            return openIfDriven(arrival: arrival) ?? []
        case .inCar(let isOn, let entity):
            inCar = isOn.map { ($0, entity) }
            return []
        case .parked(let entity):
            parkedBy = entity
            return []
        case .doorLeftOpenPosition:
            if case .lastFix = wait?.for { return [] }
            if mayHaveDrivenIn(by: now.date) { return end(.explain(.mayHaveDrivenIn)) }
            // The car went in while the door was open for someone else, so a late answer must not open it again.
            return exchange(&wait, with: nil) == nil ? [] : [.explain(.doorWasOpenMeanwhile)]
        case .doorClosed(let wasOpenedByHub):
            guard isReady, !wasOpenedByHub, isInside || isTag && presence == .heard else { return [] }
            return end(.explain(.openedAnotherWay))
        case .placeLost:
            memory.isInside = false
            return []
        case .exitSimulated:
            memory.readySince = now.date - rules.minAway.seconds - Self.freshness.seconds
            memory.homeSince = isInside ? now.date : nil
            windowEnds = nil
            isSimulated = true
            startWindow(now)
            return [.explain(.exitSimulated)]
        case .timePassed:
            if let windowEnds, windowEnds <= now.uptime { return end(.explain(.cameInOnFoot)) }
            guard let wait, wait.until <= now.uptime else { return [] }
            if case .lastFix(let arrival) = wait.for, let opening = openIfDriven(arrival: arrival) { return opening }
            return giveUpWaiting()
        }
    }

    // MARK: Where the person is

    private mutating func take(_ report: FenceReport, now: Moment) -> [Effect] {
        guard report.time >= memory.newestPosition ?? .distantPast else { return [] }
        let effects = endIfWindowPassed(by: report.time)
        memory.newestPosition = report.time
        guard report.isInside else {
            memory.isInside = false
            if report.distance ?? 0 >= rules.minDistance || report.isDriving {
                memory.homeSince = nil
                windowEnds = nil
                isSimulated = false
                if memory.provenAt == nil { (memory.provenAt, memory.leftTagBehind) = (report.time, nil) }
            }
            return effects
        }
        comeInside(at: report.time, now: now)
        guard isReady, isTag, presence == .heard else { return effects }
        // Car and owner are both home, so only a gap in the tag's sightings could still open the door.
        guard let wait else { return end(.explain(.carWasAlreadyHome)) }
        if report.isRetained || wait.for == .closeness { return [] }
        guard isClose || rules.within == nil else {
            self.wait?.for = .closeness
            return []
        }
        return endIfWindowPassed(by: now.date) + (isReady ? openForTag(now) : [])
    }

    private mutating func comeInside(at time: Date, now: Moment) {
        memory.provenAt = nil
        memory.isInside = true
        guard memory.homeSince == nil else { return }
        memory.homeSince = time
        startWindow(now)
    }

    private mutating func startWindow(_ now: Moment) {
        guard isReady, let since = memory.homeSince else { return }
        let end = now.uptime(at: since + rules.window.seconds, within: rules.window)
        windowEnds = max(end, now.uptime + Self.queueGrace)
    }

    private mutating func endIfWindowPassed(by time: Date) -> [Effect] {
        guard isReady, let since = memory.homeSince, time >= since + rules.window.seconds else { return [] }
        return end(.explain(.cameInOnFoot))
    }

    /// They may have followed someone in while their phone's `enter` was lost. A tag would be heard again.
    private func mayHaveDrivenIn(by time: Date) -> Bool {
        guard isReady, isInside, !isTag, !isSimulated, let since = memory.homeSince else { return false }
        return time >= since + Self.timeToDriveIn.seconds
    }

    // MARK: The beacon

    private mutating func take(_ report: BeaconReport, now: Moment) -> [Effect] {
        let before = exchange(&presence, with: report.presence)
        isTag = report.source == .tag
        if report.presence == .absent { absentSince = report.time }
        if report.source == .phone, (before, presence) == (.absent, .absent), isFromAfterTheTrip(report.time) {
            // The `enter` was lost or overtaken, and the next one is only someone walking past. The fix that follows
            // this message is from the way home, and must not pass for a new trip.
            memory.newestPosition = max(memory.newestPosition ?? .distantPast, report.time)
            return end(.explain(.enterWasMissed))
        }
        guard report.presence == .heard else { return giveUpWaiting() }
        guard report.source != .memory else { return [] }
        let expired = endIfWindowPassed(by: report.time)
        let effects =
            if !isReady {
                before == .absent ? [Effect.explain(doubtAboutLingering(report) ?? .notReady)] : []
            } else if isTag {
                judgeTag(report, wasAbsent: before == .absent, now: now)
            } else {
                judgeEnter(report, now: now)
            }
        if !isTag { takeAsInside(report.time, now: now) }
        return expired + effects
    }

    /// Whether a beacon's `leave` at this time came after the trip. The fence may have said nothing of the homecoming,
    /// if its fix was too vague.
    private func isFromAfterTheTrip(_ time: Date) -> Bool {
        guard let readySince = memory.readySince, !isSimulated else { return false }
        return isInside && time > memory.homeSince ?? .distantFuture
            || time > readySince + Self.longestDeparture.seconds
    }

    private mutating func judgeEnter(_ report: BeaconReport, now: Moment) -> [Effect] {
        let age = Duration.seconds(now.date.timeIntervalSince(report.time))
        if age > Self.freshness { return end(.explain(.reportedLate(by: age))) }
        if let objection = objection(to: report) { return end(.explain(objection)) }
        guard rules.arrivesBy != .anything, !isSimulated else { return end(.openDoor(evidence: nil)) }
        if inCar != nil || stretch?.expectsActivity(at: report.time) != true,
            let opening = openIfDriven(arrival: report.time)
        {
            return opening
        }
        endReady()
        wait = (.lastFix(arrival: report.time), now.uptime + Self.lastFixPatience)
        return []
    }

    /// Anyone can copy a tag, so by itself it proves nothing.
    private mutating func judgeTag(_ report: BeaconReport, wasAbsent: Bool, now: Moment) -> [Effect] {
        let timeGone = report.time.timeIntervalSince(absentSince) + tagLingers.seconds
        let wasOnlyMissed = memory.leftTagBehind == true && timeGone < Self.shortestTripOfTag.seconds
        let objection = !wasAbsent ? .tagWasUnknown : wasOnlyMissed ? .tagNeverLeft : objection(to: report)
        if let objection { return isInside ? end(.explain(objection)) : [.explain(objection)] }
        guard rules.within != nil else { return openOrAskPhone(now) }
        wait = (.closeness, now.uptime + RangeReport.approach)
        return []
    }

    private mutating func noteTagLeftBehind(by time: Date) {
        guard isTag, presence == .heard, let provenAt = memory.provenAt else { return }
        if time > provenAt + (tagLingers + Self.timeToDriveOff).seconds { memory.leftTagBehind = true }
    }

    private mutating func openOrAskPhone(_ now: Moment) -> [Effect] {
        if isInside { return openForTag(now) }
        wait = (.phone, now.uptime + Self.phonePatience)
        return [.askPhone, .explain(.askedPhone)]
    }

    private mutating func giveUpWaiting() -> [Effect] {
        switch exchange(&wait, with: nil)?.for {
        case nil: return []
        case .phone: return [.explain(.phoneDidNotConfirm)]
        case .closeness: return [.explain(.notCloseEnough)]
        case .lastFix(let arrival):
            return [.explain(doubt(verdict(arrival: arrival).evidence))]
        }
    }

    private mutating func objection(to report: BeaconReport) -> Decision? {
        if report.isRetained { return .retained }
        if report.time < (memory.readySince ?? .distantFuture) + rules.minAway.seconds { return .tooSoon }
        // Nobody is asked about a tag that comes without its owner, who may be far away.
        guard let parkedBy, !isSimulated else { return nil }
        return isTag && !isInside ? .carWasParked : doubt("\(parkedBy) says that the car is in the garage already")
    }

    private mutating func takeAsInside(_ time: Date, now: Moment) {
        guard time >= memory.newestPosition ?? .distantPast else { return }
        // A fix from the same second was taken on the way in.
        memory.newestPosition = time + 0.001
        comeInside(at: time, now: now)
    }

    // MARK: How they came

    private func verdict(arrival: Date) -> LastStretch.Verdict {
        // Someone who is not in the car may still be on a bicycle.
        if let inCar, inCar.isOn || rules.arrivesBy == .car {
            let evidence = "\(inCar.entity) says that they are \(inCar.isOn ? "" : "not ")in the car"
            return LastStretch.Verdict(means: inCar.isOn ? .car : .anything, evidence: evidence)
        }
        return stretch?.judge(arrival: arrival)
            ?? .init(means: .anything, evidence: "the hub does not know where home is")
    }

    private mutating func openIfDriven(arrival: Date) -> [Effect]? {
        let verdict = verdict(arrival: arrival)
        return verdict.means >= rules.arrivesBy ? open(because: verdict.evidence) : nil
    }

    private mutating func doubtAboutLingering(_ report: BeaconReport) -> Decision? {
        guard let end = exchange(&mayBeLingeringUntil, with: nil), report.time < end, !report.isRetained, !isTag,
            rules.arrivesBy != .anything
        else { return nil }
        return doubt("they were inside the fence for over \(rules.window.spoken) before they reached the garage")
    }

    private mutating func doubt(_ evidence: String) -> Decision {
        memory.verdict = "Not opened: \(evidence)."
        return .inDoubt(evidence: evidence)
    }

    private mutating func openForTag(_ now: Moment) -> [Effect] {
        guard rules.arrivesBy != .anything else { return end(.openDoor(evidence: nil)) }
        // The tag may be on a key ring.
        if let verdict = stretch?.judgeByMotionSensors(arrival: now.date), verdict.means < rules.arrivesBy, !isSimulated
        {
            return end(.explain(doubt(verdict.evidence)))
        }
        return open(because: "the tag has come with them")
    }

    private mutating func open(because evidence: String) -> [Effect] {
        memory.verdict = "Told to open: \(evidence)."
        return end(.openDoor(evidence: evidence))
    }

    // MARK: Ready

    private mutating func becomeReady() -> [Effect] {
        guard !isReady, presence == .absent, let provenAt = memory.provenAt else { return [] }
        memory.readySince = max(provenAt, absentSince)
        isSimulated = false
        memory.verdict = nil
        return [.explain(.ready)]
    }

    private mutating func end(_ effect: Effect) -> [Effect] {
        mayBeLingeringUntil =
            effect == .explain(.cameInOnFoot) ? memory.homeSince?.addingTimeInterval(2 * rules.window.seconds) : nil
        endReady()
        return [effect]
    }

    /// Ends readiness and forgets the proof of the trip, or a flickering tag would make the rule ready again at once.
    private mutating func endReady() { (memory.readySince, memory.provenAt, windowEnds, wait) = (nil, nil, nil, nil) }
}
