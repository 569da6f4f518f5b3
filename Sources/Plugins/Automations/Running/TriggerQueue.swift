import HubCore

/// The tests of triggers that are due, in the order in which things have happened.
///
/// A run has them done after each of its steps, so that it is still active when its own changes are heard.
final class TriggerQueue {
    /// A number for the change, message or event that is being tested.
    private(set) var newsInHand = 0
    /// A run is between two steps, so another that a trigger sets off must not take steps yet.
    private var isBetweenSteps = false

    private struct Entry {
        /// Tests the listening trigger that has this index, or returns false if there is none.
        let test: (Int) -> Bool
        let cause: Cause
        let news: Int
    }

    private let hub: Context
    private var waiting: [Entry] = []
    /// Where the tests stand. A run may take them up in the middle of one piece of news.
    private var next = (entry: 0, test: 0)
    private var lastNews = 0

    init(hub: Context) { self.hub = hub }

    /// Adds the tests for one piece of news.
    func add(_ test: @escaping (_ index: Int) -> Bool) {
        lastNews += 1
        waiting.append(Entry(test: test, cause: hub.cause, news: lastNews))
    }

    func runSoon() { hub.later(about: "triggers") { self.run() } }

    func run() {
        guard !waiting.isEmpty else { return }
        let outer = (cause: hub.cause, news: newsInHand)
        hub.commands.acting(for: nil) {
            while next.entry < waiting.count {
                let entry = waiting[next.entry]
                hub.cause = entry.cause
                newsInHand = entry.news
                next.test += 1
                if !entry.test(next.test - 1) { next = (next.entry + 1, 0) }
            }
        }
        waiting.removeAll(keepingCapacity: waiting.count < 64)
        next = (0, 0)
        hub.cause = outer.cause
        newsInHand = outer.news
    }

    func runBetweenSteps() {
        hub.entities.settle()
        guard !waiting.isEmpty else { return }
        let outer = exchange(&isBetweenSteps, with: true)
        run()
        isBetweenSteps = outer
    }

    /// Runs what a trigger has set off: at once, unless a run is between its steps.
    func whenFree(_ work: @escaping () -> Void) {
        if isBetweenSteps { hub.later(about: "a run", work) } else { work() }
    }
}
