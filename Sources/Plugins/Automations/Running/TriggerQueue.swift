import HubCore

/// The tests of triggers that are due, in the order in which things have happened.
///
/// A run has them done after each of its steps, so that it is still active when its own changes are heard.
final class TriggerQueue {
    /// A number for the change, message or event that is being tested.
    private(set) var newsInHand = 0
    /// A run is between two steps, so another that a trigger sets off must not take steps yet.
    private(set) var isBetweenSteps = false

    private let hub: Context
    private var waiting: ArraySlice<(test: () -> Void, cause: Cause, news: Int)> = []
    private var lastNews = 0

    init(hub: Context) { self.hub = hub }

    /// Adds the tests for one piece of news.
    func add(_ tests: [() -> Void]) {
        lastNews += 1
        if waiting.isEmpty { waiting = [] }
        waiting += tests.map { ($0, hub.cause, lastNews) }
    }

    func runSoon() { hub.later(about: "triggers") { self.run() } }

    func run() {
        let outer = (cause: hub.cause, news: newsInHand)
        while let (test, cause, news) = waiting.popFirst() {
            hub.cause = cause
            newsInHand = news
            hub.commands.acting(for: nil, test)
        }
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
