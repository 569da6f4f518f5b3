/// Tells the log and `hubd status` when a device stops working or works again, and tries again meanwhile.
///
///     func connect() {
///         do { port = try open() } catch { return health.failed(error, retrying: connect) }
///         health.recovered()
///     }
public final class DeviceHealth {
    private static let retryInterval = Duration.seconds(5)

    private let subject: String
    private let hub: Context
    private let retry: HubTimer
    private var failure: Failure?

    private var name: String { "\(hub.owner).\(subject)" }

    /// `subject` starts the sentences about it, such as `The web page`.
    public init(_ subject: String, hub: Context) {
        self.subject = subject
        self.hub = hub
        retry = hub.timer()
    }

    /// Reports a failure, and runs `action` in five seconds unless the device has recovered by then.
    public func failed(_ new: Failure, retrying action: @escaping () -> Void) {
        if exchange(&failure, with: new) != new { hub.log("\(subject) does not work: \(new). The hub keeps trying.") }
        hub.runtime.vitals.problems[name] = "\(subject) does not work: \(new)"
        retry.start(after: Self.retryInterval, action)
    }

    /// Clears the failure and the retry. Call this each time that the device is found to work.
    public func recovered() {
        retry.cancel()
        hub.runtime.vitals.problems[name] = nil
        if exchange(&failure, with: nil) != nil { hub.log("\(subject) works again.") }
    }
}
