/// The core's shared bounds. docs/limits.md lists all.
public enum Limit {
    /// No device or phone needs more, and it keeps the cost of one message small.
    public static let payloadBytes = 64 * 1024
    /// Zigbee2MQTT's list takes 2 to 10 KB for each device. The private broker takes no larger packet either.
    public static let listBytes = 4 * 1024 * 1024
    /// Levels of JSON, YAML or `!include`. Readers recurse, so this bounds their stack.
    static let nesting = 32
    /// Messages that cause messages that cause messages. A real chain is under ten long.
    static let cascadeDepth = 32
    /// Messages set off by one event, for loops that fan out before they get deep.
    static let cascadeSize = 100_000
    static let configFileBytes = 4 * 1024 * 1024
    /// Counted with aliases and includes expanded, since those multiply a small file.
    static let configValues = 200_000
    /// All files that a configuration includes. One that is included twice is read twice, and so counts twice.
    static let includedBytes = 32 * 1024 * 1024
    /// In one file. No configuration needs any.
    /// Blueprints and files of macros.
    static let sideFiles = 200
    /// In all the uses of blueprints together.
    static let patternValues = 1_000_000
    static let tagDirectives = 100
    /// `hubd release` reads a broken file once for each of its top-level keys. The plugins have under a hundred.
    static let topLevelKeysTried = 100
    /// Nobody reads more, and the later ones often follow from the first.
    static let faultsShown = 200
    /// Room for a payload just past its limit in which every byte is escaped.
    static let timelineLineBytes = 1024 * 1024
    /// Each type has its own allowance, so that a flood of one cannot push out the others.
    static let journalEntriesPerType = 10_000
    /// Each topic that a rule writes to is held against each of them.
    static let claimedDevices = 100
    /// Commands that talk to the hub at one time, `hubd log --follow` among them.
    static let controlConnections = 32
    /// Topics that get a line about dropped messages in one minute.
    static let complaintsPerMinute = 20
}
