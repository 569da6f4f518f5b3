import FoundationEssentials
import HubCore

/// Fetches something again and again, off the loop, with one fetch under way at most. `hubd status` shows what fails.
public final class Poller<Value: Sendable> {
    public typealias Fetch = @Sendable () throws(Failure) -> Fetched<Value>

    private let hub: Context
    private let timer: HubTimer
    private let interval: Duration
    private let prepare: () throws -> Fetch
    private let take: (Value?) -> Void
    private var isBusy = false
    private var isClosed = false

    /// `prepare` runs on the loop, and gives the work for a thread. `take` gets nil where that has failed.
    public init(
        hub: Context, every interval: Duration, prepare: @escaping () throws -> Fetch,
        then take: @escaping (Value?) -> Void
    ) {
        (self.hub, self.interval, self.prepare, self.take) = (hub, interval, prepare, take)
        timer = hub.timer()
        hub.onStart(poll)
        hub.onClose { [self] in
            isClosed = true
            hub.status.setProblem(nil)
        }
    }

    /// Fetches now, unless a fetch is under way.
    public func poll() {
        guard !exchange(&isBusy, with: true) else { return }
        let began = hub.now.uptime
        do {
            let fetch = try prepare()
            timer.start(after: .seconds(600)) { [self] in
                hub.status.setProblem("the last fetch has not ended")
                take(nil)
            }
            hub.longWork.compute {
                Result { () throws(Failure) in try fetch() }
            } then: { [self] in
                finish($0, began: began)
            }
        } catch { finish(.failure(Failure("\(error)")), began: began) }
    }

    private func finish(_ result: Result<Fetched<Value>, Failure>, began: Duration) {
        isBusy = false
        guard !isClosed else { return }
        let fetched = try? result.get()
        if case .failure(let failure) = result {
            hub.status.setProblem("\(failure)")
        } else {
            hub.status.setProblem(fetched?.problem)
        }
        timer.start(at: max(began + interval, hub.now.uptime + .seconds(1)), poll)
        take(fetched?.value)
    }
}

/// What a ``Poller`` has fetched.
public struct Fetched<Value: Sendable>: Sendable {
    public let value: Value
    /// What is amiss, although there is a value.
    public var problem: String?

    public init(_ value: Value, problem: String? = nil) {
        self.value = value
        self.problem = problem
    }
}
