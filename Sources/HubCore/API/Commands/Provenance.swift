/// Where a change or a run comes from. Templates see it as Home Assistant's `context`.
public struct Provenance: Codable, Equatable, Sendable {
    /// The provenance of work that follows from no change, run or command, such as a timer's.
    public static let unknown = Provenance(id: 0, parentID: 0, login: nil)

    public let id: Int
    /// The id of whatever set off the run, or 0.
    public let parentID: Int
    /// The login that gave the command.
    public let login: Caller?
}

extension Hub {
    func newProvenance(parentID: Int = 0, login: Caller? = nil) -> Provenance {
        // The count starts at the time, so that no id comes again after a restart.
        lastProvenanceID =
            lastProvenanceID == 0 ? max(1, Int(now.date.timeIntervalSince1970 * 1e6)) : lastProvenanceID + 1
        return Provenance(id: lastProvenanceID, parentID: parentID, login: login)
    }
}

extension Commands {
    /// The provenance of the commands that the current work gives.
    public var provenance: Provenance {
        runtime.bus.cause.provenance.id != 0
            ? runtime.bus.cause.provenance : runtime.newProvenance(login: caller?.isLogin == true ? caller : nil)
    }

    /// Makes the provenance of a run that the current work sets off.
    public func provenanceOfNewRun() -> Provenance { runtime.newProvenance(parentID: runtime.bus.cause.provenance.id) }
}
