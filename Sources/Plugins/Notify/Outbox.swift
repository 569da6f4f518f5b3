import FoundationEssentials
import HubCore
import Services

/// Notices on disk until they are delivered, alerts first, and otherwise oldest first.
final class Outbox {
    private static let capacity = 100
    private static let oldest: TimeInterval = 24 * 3600
    private static let longestWait = Duration.seconds(900)

    private let name: String
    private let hub: Context
    /// Posts one notice and returns the HTTP status. It blocks.
    private let post: @Sendable (Notice, Picture?) throws(Failure) -> Int
    private let table: StoredTable<Notice>
    private let retry: HubTimer
    private var isBusy = false
    private var isPausing = false
    private var failures = 0
    private(set) var problem: String? { didSet { hub.status.setProblem(problem) } }

    /// Why the last notice was given up, unless a later one has got through.
    private(set) var lastLoss: String?

    var count: Int { table.rows.count }
    private var waiting: [Int] { table.rows.keys.compactMap { Int($0) }.sorted() }
    private var alerts: [Int] { waiting.filter { table.rows["\($0)"]?.isAlert == true } }
    private lazy var lastNumber = waiting.last ?? 0

    /// The notice to drop first: the oldest routine one, or else the oldest alert that a later one of its kind about
    /// its door has outdated.
    private var leastNeeded: Int? {
        let notices = waiting.compactMap { number in table.rows["\(number)"].map { (number: number, notice: $0) } }
        let outdated = notices.lazy.filter { old in
            notices.contains {
                $0.number > old.number && $0.notice.kind == old.notice.kind && $0.notice.entity == old.notice.entity
            }
        }
        return (notices.first { !$0.notice.isAlert } ?? outdated.first)?.number
    }

    init(name: String, hub: Context, post: @escaping @Sendable (Notice, Picture?) throws(Failure) -> Int) {
        self.name = name
        self.hub = hub
        self.post = post
        table = hub.storage.table("queue")
        retry = hub.timer()
        hub.onStart(sendNext)
        hub.status.addRow(to: "notifications") { [unowned self] in
            ["name": .string(name), "waiting": .number(Double(table.rows.count)), "problem": JSON(problem)]
        }
    }

    func add(_ new: Notice) {
        var notice = new
        notice.time = hub.now.date
        // Nothing can be sent in virtual time, so a scenario or a replay sees the notice as a published message.
        guard hub.isLive else {
            let id = EntityID(.init(word: "notify"), name)
            if let buttons = notice.buttons, !buttons.isEmpty {
                hub.publish(hub.topics.of(id, "buttons"), JSON.array(buttons.map(\.json)).text)
            }
            if let picture = notice.picture { hub.publish(hub.topics.of(id, "picture"), picture) }
            return hub.publish(hub.topics.of(id, notice.kind == Notice.withdrawal ? "cleared" : "sent"), notice.message)
        }
        lastNumber += 1
        table.force(notice, as: "\(lastNumber)")
        if table.rows.count > Self.capacity, let number = leastNeeded { drop(number, "\(Self.capacity) were waiting") }
        // Someone is waiting for an alert or a question, so it does not sit out the pause after a failure.
        if notice.isAlert || notice.buttons?.isEmpty == false || new == .test, exchange(&isPausing, with: false) {
            retry.cancel()
        }
        hub.afterCommit(sendNext)
    }

    private func sendNext() {
        guard !isBusy, !isPausing, let number = alerts.first ?? waiting.first, var notice = table.rows["\(number)"]
        else { return }
        let age = hub.now.date.timeIntervalSince(notice.time)
        guard age < Self.oldest || notice.isAlert && notice.kind != "arrival" else {
            drop(number, "it was a day old")
            return sendNext()
        }
        if age > 120 { notice.message += " (\(LocalTime.text(notice.time, format: "%a %R")))" }
        notice.buttons?.removeAll { $0.ends ?? .distantFuture < hub.now.date }
        isBusy = true
        guard let name = notice.picture else { return send(notice, picture: nil, number: number) }
        Pictures.shared(in: hub).take(name) { [self, notice] result in
            if case .failure(let failure) = result { hub.complain("notify.\(self.name) sends no picture: \(failure).") }
            send(notice, picture: try? result.get(), number: number)
        }
    }

    /// The words matter more than the picture, so they go alone if the two together do not get through.
    private func send(_ notice: Notice, picture: Picture?, number: Int) {
        hub.io?.run { [post] () throws(Failure) in
            try post(notice, picture)
        } then: { [self] result in
            let status = try? result.get()
            if picture != nil, status ?? 400 >= 400 {
                hub.complain("notify.\(name) did not get a picture through, and tries without it.")
                return send(notice, picture: nil, number: number)
            }
            // An ntfy server from before 2.16 cannot withdraw a notification, and never will on a retry.
            finish(number, notice.kind == Notice.withdrawal && [404, 405].contains(status) ? .success(400) : result)
        }
    }

    private func finish(_ number: Int, _ result: Result<Int, Failure>) {
        var doubt: String?
        switch result {
        case .success(200..<300), .success(303):
            table.force(nil, as: "\(number)")
            lastLoss = nil
        // The server may have taken the notice, so it must not be sent again. The redirect may also ask for a login.
        case .success(302):
            table.force(nil, as: "\(number)")
            doubt = "the server answered with a redirect, so the last notification may not have arrived"
            hub.complain("notify.\(name): \(doubt ?? "").")
        // The server will never take this notice, and it must not hold up the rest.
        case .success(let status) where [400, 413, 422].contains(status): drop(number, "the server answered \(status)")
        case .success(let status): return tryAgain(because: "the server answered \(status)")
        case .failure(let failure): return tryAgain(because: "\(failure)")
        }
        (isBusy, failures, problem) = (false, 0, doubt)
        sendNext()
    }

    private func tryAgain(because cause: String) {
        if exchange(&problem, with: cause) != cause {
            hub.log("notify.\(name) does not get through: \(cause). The hub keeps trying.")
        }
        isBusy = false
        isPausing = true
        retry.start(after: min(.seconds(2) * (1 << min(failures, 10)), Self.longestWait)) { [self] in
            isPausing = false
            sendNext()
        }
        failures += 1
    }

    private func drop(_ number: Int, _ reason: String) {
        table.force(nil, as: "\(number)")
        lastLoss = reason
        hub.complain("notify.\(name) dropped a notification: \(reason).")
    }
}
