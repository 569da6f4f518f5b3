import HubCore

/// Tells when a device last reported, even if it only repeated itself. A plugin provides this for entities that keep
/// their state when their device dies.
public struct ReportTimes {
    /// Returns the uptime of the last report, which is zero before the first. Returns nil for any other entity.
    public let last: (EntityID) -> Duration?

    public init(last: @escaping (EntityID) -> Duration?) { self.last = last }
}
