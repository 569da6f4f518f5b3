import HubCore

/// Takes the hourly figures that an import brings from another hub. List it among a plugin's `extensions`.
///
/// The hub is not running meanwhile. An hour that the plugin has already must stay as it is.
public struct StatisticsSink: Extension {
    public struct Series {
        public let id: String
        public let unit: String?
        /// Whether it is a counter's, whose hours have `step`.
        public let isCounter: Bool
        /// The place of the series that has what this one has cost or earned.
        public var costPlace: Int?

        public init(id: String, unit: String?, isCounter: Bool) {
            (self.id, self.unit, self.isCounter) = (id, unit, isCounter)
        }
    }

    /// One hour of a series. What it lacks is NaN.
    public struct Hour {
        public var low = Double.nan
        public var mean = Double.nan
        public var high = Double.nan
        /// What a counter has counted in the hour.
        public var step = Double.nan

        public init() {}
    }

    /// Takes one day since 1970, in UTC. It gets the 24 hours of each series, one series after the other.
    public typealias Writer = (_ day: Int, _ hours: [Hour]) throws(Failure) -> Void

    public let file: DataFile
    public let open: (_ path: String, [Series]) throws(Failure) -> Writer

    public init(into file: DataFile, open: @escaping (_ path: String, [Series]) throws(Failure) -> Writer) {
        self.file = file
        self.open = open
    }
}
