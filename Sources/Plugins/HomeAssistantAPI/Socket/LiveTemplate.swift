import HubCore
import Services
import Templates

/// A client's `render_template`, which is rendered again when what it has read changes.
final class LiveTemplate {
    /// The templates that are due. They take turns between the hub's other work, since one can take 20 ms.
    private final class Queue {
        var due: ArraySlice<LiveTemplate> = []
    }

    private let house: House
    private let template: Template
    private let variables: [String: Value]
    private let reportsErrors: Bool
    private let queue: Queue
    private let timer: HubTimer
    private var tell: ((JSON) -> Void)?
    private var reads = World.Reads()
    private var last: Result<String, Reply>?
    private var isDue = false
    private var restsUntil = Duration.zero

    private var hub: Context { house.hub }

    init(_ message: JSON, house: House, tell: @escaping (JSON) -> Void) throws(Reply) {
        self.house = house
        self.tell = tell
        let source = try message.text("template")
        do { template = try Template(source) } catch { throw .refused("template_error", "\(error)") }
        variables = try message.members("variables").mapValues(Value.init)
        reportsErrors = message["report_errors"] == true
        queue = house.hub.services.shared("live templates") { _ in Queue() }
        timer = house.hub.timer()
        renderSoon()
    }

    func cancel() {
        tell = nil
        timer.cancel()
    }

    func hear(_ update: EntityUpdate) {
        if reads.members || reads.entities.contains(update.id) { renderSoon() }
    }

    private func renderSoon() {
        guard !exchange(&isDue, with: true) else { return }
        timer.start(at: max(restsUntil, hub.now.uptime)) { [self] in
            queue.due.append(self)
            guard queue.due.count == 1 else { return }
            hub.longWork.repeating(about: "clients' templates") { [queue] in
                queue.due.first?.render()
                queue.due = queue.due.count > 1 ? queue.due.dropFirst() : []
                return !queue.due.isEmpty
            }
        }
    }

    private func render() {
        isDue = false
        guard let tell else { return }
        let outcome: Result<String, Reply>
        (outcome, reads) = house.states.render(template, with: variables)
        // As in Home Assistant, a template that goes through the entities is rendered once a second at most.
        restsUntil = hub.now.uptime + (reads.members ? .seconds(1) : .zero)
        if reads.time { timer.start(after: hub.now.date.untilNextMinute + .milliseconds(10), renderSoon) }
        guard exchange(&last, with: outcome) != outcome else { return }
        switch outcome {
        case .success(let text):
            let listeners: JSON = [
                "all": .bool(reads.members), "domains": [], "time": .bool(reads.time),
                "entities": .array(reads.members ? [] : reads.entities.sorted().map(JSON.string)),
            ]
            tell(["result": Value(reading: text).json, "listeners": listeners])
        case .failure(let refusal) where reportsErrors: tell(["error": JSON(refusal.message), "level": "ERROR"])
        case .failure(let refusal): hub.complain("A client's template failed: \(refusal.message ?? "").")
        }
    }
}
