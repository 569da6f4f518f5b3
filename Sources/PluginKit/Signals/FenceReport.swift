import FoundationEssentials
import HubCore

/// A person is on one side of a fence. It comes with each position, not only when the side changes.
public struct FenceReport: Signal, Equatable {
    public static let kind = "fence"
    public static let help =
        "Someone is on one side of a fence, as each position shows. The subject is `FENCE/PERSON`. It shows `is_inside`, `is_driving`, `time` and `is_retained`."
    /// The fence that is the house.
    public static let home = "home"

    public let isInside: Bool
    /// Metres from the centre, if the report had a position.
    public let distance: Double?
    public let isDriving: Bool
    /// The phone's own time for the report, which is long past if the phone had no network.
    public let time: Date
    /// Whether the report comes from the broker's store, in which case nothing has just happened.
    public let isRetained: Bool

    public init(isInside: Bool, distance: Double?, isDriving: Bool, time: Date, isRetained: Bool) {
        self.isInside = isInside
        self.distance = distance
        self.isDriving = isDriving
        self.time = time
        self.isRetained = isRetained
    }

    /// The broker is not told the distance, since those from three fences would give the person's position away.
    public var forBroker: any Encodable {
        FenceReport(isInside: isInside, distance: nil, isDriving: isDriving, time: time, isRetained: isRetained)
    }

    public func repeats(_ earlier: FenceReport) -> Bool {
        isInside == earlier.isInside && isDriving == earlier.isDriving
    }
}
