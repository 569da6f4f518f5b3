import HubCore
import Synchronization

/// Reads a device that blocks, on a thread of its own, and starts again every five seconds after a failure.
///
///     DeviceThread<Double>(config.path, hub: hub) { thread in
///         let port = try SerialPort(path)
///         while thread.goesOn { thread.post(try port.readTemperature()) }
///     } tell: { news in sensor.state = (try? news.get()).map { "\($0)" } ?? "unavailable" }
public final class DeviceThread<News: Sendable>: Sendable {
    public typealias Work = @Sendable (DeviceThread) throws(Failure) -> Void

    private let inbox = Inbox<Result<News, Failure>>()
    private let isStopped = Atomic(false)

    /// `work` runs only in a live hub. `tell` runs on the loop, with each piece of news and each failure.
    @discardableResult
    public init(_ subject: String, hub: Context, work: @escaping Work, tell: @escaping (Result<News, Failure>) -> Void)
    {
        let health = DeviceHealth(subject, hub: hub)
        func start() {
            let hasThread = OS.runOnThread {
                do throws(Failure) { try work(self) } catch { self.inbox.post(.failure(error)) }
            }
            if !hasThread { inbox.post(.failure(Failure("the system has no thread to spare"))) }
        }
        hub.onStart { [inbox] in
            guard let io = hub.io else { return }
            io.watch(inbox.descriptor) {
                for news in inbox.takeAll() {
                    if case .failure(let failure) = news {
                        health.failed(failure, retrying: start)
                    } else {
                        health.recovered()
                    }
                    tell(news)
                }
            }
            start()
        }
        hub.onStop { self.isStopped.store(true, ordering: .relaxed) }
    }

    /// Whether `work` should go on. It is false once the hub stops.
    public var goesOn: Bool { !isStopped.load(ordering: .relaxed) }

    public func post(_ news: News) { inbox.post(.success(news)) }
}
