import FoundationEssentials
import HubCore

struct Notice: Codable, Equatable, Sendable {
    let kind: String
    var message: String
    let title: String?
    let entity: String?
    var time = Date.distantPast
    /// The `data` that an automation gave, as JSON.
    var data: String?

    var extras: JSON { data.flatMap { try? JSON(parsing: Array($0.utf8)) } ?? .null }
    /// The last two are the names that Home Assistant's phone apps have for it.
    var link: String? { ["link", "url", "clickAction"].compactMap { extras[$0].string }.first }

    /// ntfy turns a message of over 4,096 bytes into an attachment.
    init(_ kind: String, _ message: String, title: String? = nil, entity: String? = nil) {
        func cut(_ text: String, to bytes: Int) -> String { String(decoding: text.utf8.prefix(bytes), as: UTF8.self) }
        (self.kind, self.message, self.title, self.entity) = (
            kind, cut(message, to: 4000), title.map { cut($0, to: 200) }, entity
        )
    }
}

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
            return hub.publish(hub.topics.of(EntityID(.init(word: "notify"), name), "sent"), notice.message)
        }
        if table.rows.count >= Self.capacity, let first = waiting.first { drop(first, "\(Self.capacity) were waiting") }
        lastNumber += 1
        table.force(notice, as: "\(lastNumber)")
        hub.afterCommit(sendNext)
    }

    private func sendNext() {
        guard !isBusy, let number = waiting.first, var notice = table.rows["\(number)"] else { return }
        let age = hub.now.date.timeIntervalSince(notice.time)
        guard age < Self.oldest else {
            drop(number, "it was a day old")
            return sendNext()
        }
        if age > 120 { notice.message += " (\(LocalTime.text(notice.time, format: "%a %R")))" }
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
        retry.start(after: min(.seconds(2) * (1 << min(failures, 10)), Self.longestWait)) { [self] in
            isBusy = false
            sendNext()
        }
        failures += 1
    }

    private func drop(_ number: Int, _ reason: String) {
        table.force(nil, as: "\(number)")
        hub.complain("notify.\(name) dropped a notification: \(reason).")
    }
}
