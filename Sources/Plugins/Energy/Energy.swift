import FoundationEssentials
import HubCore
import Services

/// Notes the meters' readings on the loop, and hands them to the bookkeeper at each quarter of an hour.
public final class Energy: Plugin {
    public static let key = "energy"
    public static let layout = Layout.single
    public static let help = Help(
        "Keeps what the house and each device use, hour by hour, and what it costs.", keys: EnergySettings.help)
    public static var extensions: [any Extension] { [file, StatisticsSink(into: file, open: Ledger.importer)] }
    public static var commands: [Subcommand] { EnergyRequests.commands }

    private static let file = DataFile("energy.db")
    /// With so many readings waiting they are written at once. With four times as many, each replaces its meter's last.
    private static let manyReadings = 25_000
    /// A power whose device has not reported for this long is that of a device that has died.
    private static let longestSilence = Duration.seconds(86400)

    let settings: EnergySettings
    private let hub: Context
    private let timer: HubTimer
    private var bookkeeper = Bookkeeper(path: ":memory:")
    private lazy var present = Survey(settings, candidates: [], hub: hub)
    private var candidates: [EntityID: Entity] = [:]
    /// The accounts that each entity feeds, with the sign that its readings have there.
    private var feeds: [EntityID: [(account: String, sign: Double)]] = [:]
    /// The readings' times are uptimes until they are handed over, so that a clock that is set meanwhile dates them right.
    private var waiting = Readings()
    /// The time of the uptime 0 when the last readings were handed over.
    private var lastOrigin: Double?
    private var waitingCount = 0
    private var isSurveyDue = false
    private var jobs: [() -> Void] = []

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        timer = hub.timer()
        settings = EnergySettings(config, hub: hub)
        let path = hub.storage.path(of: Self.file) { finish in self.write { finish(.ok) } }
        if let path { bookkeeper = Bookkeeper(path: path) }
        EnergyRequests(energy: self, hub: hub).register()
        hub.entities.onAdd { [self] in
            guard Survey.mayBeMeter($0) || candidates[$0.id] != nil else { return }
            candidates[$0.id] = Survey.mayBeMeter($0) ? $0 : nil
            surveySoon()
        }
        hub.entities.onRemove { [self] in
            guard candidates.removeValue(forKey: $0.id) != nil else { return }
            note($0)
            surveySoon()
        }
        hub.entities.observe { [self] entity, change in
            guard entity.id.domain == .sensor else { return }
            if change.old.attributes["state_class"] != change.new.attributes["state_class"],
                candidates[entity.id] != nil
            {
                surveySoon()
            }
            if change.old.state != change.new.state
                || change.old.attributes["last_reset"] != change.new.attributes["last_reset"]
            {
                note(entity)
            }
        }
        hub.entities.onRename { [self] renames in
            let pairs = renames.entities.flatMap { old, new in
                ["", Account.reverseSuffix].map { ("\(old)\($0)", "\(new)\($0)") }
            }
            waiting.renames = Dictionary(pairs) { $1 }
            if !pairs.isEmpty { write() }
        }
        hub.onStart { [self] in
            surveySoon()
            writeAtNextQuarter()
        }
        hub.onStop { [self] in
            do throws(Failure) { try bookkeeper.enter(takeReadings()) { _ in } } catch {
                hub.log("The last of the energy is lost: \(error).")
            }
            recordNews()
            bookkeeper.close()
        }
    }

    // MARK: The meters

    /// A gateway announces many entities in a row, so the survey waits for a pause.
    private func surveySoon() {
        guard !exchange(&isSurveyDue, with: true) else { return }
        hub.timer().start(after: .milliseconds(500), survey)
    }

    private func survey() {
        guard exchange(&isSurveyDue, with: false) else { return }
        let found = Survey(settings, candidates: candidates.values.sorted(by: \.id.description), hub: hub)
        let before = exchange(&feeds, with: [:])
        for name in found.accounts.keys {
            let isReverse = name.hasSuffix(Account.reverseSuffix)
            guard let id = EntityID(String(name.prefix { $0 != ":" })) else { continue }
            feeds[id, default: []].append((name, isReverse ? -1 : 1))
        }
        // A power that is no longer read ends here, or it would hold until it is read again.
        for (name, account) in present.accounts where account.quantity == .power && found.accounts[name] == nil {
            waiting.byAccount[name, default: []].append(
                Readings.Reading(time: hub.now.uptime.seconds, value: nil, price: nil, cycle: nil))
        }
        // The readings of a meter that has just gone are still to be entered.
        waiting.accounts = waiting.accounts.filter { waiting.byAccount[$0.key] != nil && found.accounts[$0.key] == nil }
            .merging(found.accounts) { $1 }
        waiting.prices.merge(found.prices) { $1 }
        present = found
        for (id, accounts) in feeds where before[id]?.count != accounts.count { hub.entities[id].map(note) }
    }

    private func note(_ entity: Entity) {
        for (name, sign) in feeds[entity.id] ?? [] {
            guard let account = waiting.accounts[name] else { continue }
            let convert = UnitConversion(from: entity.unit ?? "", to: account.quantity.rawValue)
            let isUnknown = entity.isSecret || account.quantity == .power && hasFallenSilent(entity)
            let value = isUnknown ? nil : entity.reading.flatMap { abs($0) < 1e18 ? convert?($0 * sign) : nil }
            let price = waiting.prices[name]?.present(per: account.unit, in: hub)
            if waitingCount >= 4 * Self.manyReadings, waiting.byAccount[name]?.popLast() != nil { waitingCount -= 1 }
            waiting.byAccount[name, default: []].append(
                Readings.Reading(
                    time: hub.now.uptime.seconds, value: value, price: price,
                    cycle: entity.attributes["last_reset"]?.scalarText))
            waitingCount += 1
        }
        if waitingCount == Self.manyReadings { hub.later(about: Self.key) { [self] in writeIfClockIsSet() } }
    }

    private func hasFallenSilent(_ entity: Entity) -> Bool {
        let longAgo = hub.now.uptime - Self.longestSilence
        return entity.snapshot.times.changed <= longAgo
            && hub.services.all(ReportTimes.self).contains { $0.last(entity.id).map { $0 <= longAgo } == true }
    }

    private var powers: [Entity] {
        feeds.keys.compactMap { candidates[$0] }.filter { Quantity(unit: $0.unit) == .power }
    }

    // MARK: Writing

    /// Prices change at a quarter of an hour, so each power is read again just after it.
    private func writeAtNextQuarter() {
        timer.start(after: .seconds(901 - hub.now.date.timeIntervalSince1970.truncatingRemainder(dividingBy: 900))) {
            [self] in
            writeAtNextQuarter()
            // A device that falls silent must be noticed even while nothing can be written.
            powers.filter(hasFallenSilent).forEach(note)
            writeIfClockIsSet()
        }
    }

    private func writeIfClockIsSet() { if !hub.clock.awaitsTimeServer, jobs.isEmpty { write() } }

    private func write(then finish: @escaping () -> Void = {}) { withLedger({ _ in }, then: { _ in finish() }) }

    private func takeReadings() -> Readings {
        survey()
        let powers = powers
        powers.forEach(note)
        var readings = waiting
        let origin = hub.now.date(atUptime: .zero).timeIntervalSince1970
        readings.byAccount = readings.byAccount.mapValues {
            $0.map { Readings.Reading(time: $0.time + origin, value: $0.value, price: $0.price, cycle: $0.cycle) }
        }
        readings.clockStep = origin - (exchange(&lastOrigin, with: origin) ?? origin)
        readings.until = hub.now.date.timeIntervalSince1970
        waiting = Readings(accounts: present.accounts, prices: present.prices)
        waitingCount = 0
        // The next interval of a power needs the price at its start.
        if readings.renames.isEmpty { powers.forEach(note) }
        return readings
    }

    var isBusy: Bool { jobs.count >= 16 }

    /// Does some work on a thread, once all readings are in the ledger and the work before it is done.
    func withLedger<Outcome: Sendable>(
        _ work: @escaping @Sendable (Ledger) throws(Failure) -> Outcome,
        then finish: @escaping (Result<Outcome, Failure>) -> Void
    ) {
        jobs.append { [self, bookkeeper, readings = takeReadings()] in
            hub.longWork.compute {
                Result { () throws(Failure) in try bookkeeper.enter(readings, then: work) }
            } then: { [self] result in
                if case .failure(let failure) = result {
                    hub.status.setProblem("nothing is recorded: \(failure)")
                    hub.complain("The energy cannot be recorded: \(failure).")
                } else {
                    hub.status.setProblem(nil)
                }
                recordNews()
                jobs.removeFirst()
                jobs.first?()
                finish(result)
            }
        }
        if jobs.count == 1 { jobs[0]() }
    }

    private func recordNews() {
        for sentence in bookkeeper.takeNews() { hub.journal.record("note", sentence, by: nil) }
    }

    /// The meters as they are now.
    func meters() -> Survey {
        survey()
        return present
    }
}
