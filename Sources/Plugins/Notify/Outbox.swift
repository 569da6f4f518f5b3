import FoundationEssentials
import HubCore

/// Notices on disk until they are delivered, oldest first.
final class Outbox {
    private static let capacity = 100
    private static let oldest: TimeInterval = 24 * 3600
    private static let longestWait = Duration.seconds(900)

    private let name: String
    private let hub: Context
    /// Blocks, and returns the HTTP status.
    private let post: @Sendable (Notice) throws(Failure) -> Int
    private let table: StoredTable<Notice>
    private let retry: HubTimer
    private var isBusy = false
    private var isPausing = false
    private var failures = 0
    private var problem: String? { didSet { hub.status.setProblem(problem) } }

    private var waiting: [Int] { table.rows.keys.compactMap { Int($0) }.sorted() }
    private lazy var lastNumber = waiting.last ?? 0

    init(name: String, hub: Context, post: @escaping @Sendable (Notice) throws(Failure) -> Int) {
        (self.name, self.hub, self.post) = (name, hub, post)
        (table, retry) = (hub.storage.table("queue"), hub.timer())
        hub.onStart(sendNext)
        hub.status.addRow(to: "notifications") { [unowned self] in
            ["name": .string(name), "waiting": .number(Double(table.rows.count)), "problem": JSON(problem)]
        }
    }

    func add(_ new: Notice) {
        var notice = new
        notice.time = hub.now.date
        // Nothing can be sent in virtual time, so there a scenario or a replay sees it as a message.
        guard hub.isLive else {
            let id = EntityID(.init(word: "notify"), name)
            if let buttons = notice.buttons, !buttons.isEmpty {
                hub.publish(hub.topics.of(id, "buttons"), JSON.array(buttons.map(\.json)).text)
            }
            return hub.publish(hub.topics.of(id, "sent"), notice.message)
        }
        if table.rows.count >= Self.capacity, let first = waiting.first { drop(first, "\(Self.capacity) were waiting") }
        lastNumber += 1
        table.force(notice, as: "\(lastNumber)")
        // Someone is waiting for a question, so it does not sit out the pause after a failure.
        if notice.buttons?.isEmpty == false, exchange(&isPausing, with: false) { retry.cancel() }
        hub.afterCommit(sendNext)
    }

    private func sendNext() {
        guard !isBusy, !isPausing, let number = waiting.first, var notice = table.rows["\(number)"] else { return }
        let age = hub.now.date.timeIntervalSince(notice.time)
        guard age < Self.oldest else {
            drop(number, "it was a day old")
            return sendNext()
        }
        if age > 120 { notice.message += " (\(LocalTime.text(notice.time, format: "%a %R")))" }
        notice.buttons?.removeAll { $0.ends ?? .distantFuture < hub.now.date }
        isBusy = true
        hub.io?.run(
            { [post, notice] () throws(Failure) in try post(notice) }, then: { [self] in finish(number, $0) })
    }

    private func finish(_ number: Int, _ result: Result<Int, Failure>) {
        switch result {
        case .success(200..<300): table.force(nil, as: "\(number)")
        // The server will never take this one, and it must not hold up the rest.
        case .success(let status) where [400, 413, 422].contains(status): drop(number, "the server answered \(status)")
        case .success(let status): return tryAgain(because: "the server answered \(status)")
        case .failure(let failure): return tryAgain(because: "\(failure)")
        }
        (isBusy, failures, problem) = (false, 0, nil)
        sendNext()
    }

    private func tryAgain(because cause: String) {
        if exchange(&problem, with: cause) != cause {
            hub.log("notify.\(name) does not get through: \(cause). The hub keeps trying.")
        }
        (isBusy, isPausing) = (false, true)
        retry.start(after: min(.seconds(2) * (1 << min(failures, 10)), Self.longestWait)) { [self] in
            isPausing = false
            sendNext()
        }
        failures += 1
    }

    private func drop(_ number: Int, _ reason: String) {
        table.force(nil, as: "\(number)")
        hub.complain("notify.\(name) dropped a notification: \(reason).")
    }
}
