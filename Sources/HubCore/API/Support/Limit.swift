/// The core's shared bounds. docs/limits.md lists all.
public enum Limit {
    /// The size of a payload. No device or phone needs more, and the limit keeps the cost of one message small.
    public static let payloadBytes = 64 * 1024
    /// The size of a list of devices. Zigbee2MQTT's list takes 2 to 10 KB for each device. The private broker takes no
    /// larger packet either.
    public static let listBytes = 4 * 1024 * 1024
    /// Levels of JSON, YAML or `!include`. Readers recurse, so this bounds their stack.
    static let nesting = 32
    /// The length of a chain of messages in which each causes the next. A real chain is under ten long.
    static let cascadeDepth = 32
    /// The number of messages that one event may set off. This stops loops that fan out before they get deep.
    static let cascadeSize = 100_000
    package static let configFileBytes = 4 * 1024 * 1024
    /// The values in a configuration, counted with aliases and includes expanded, since those multiply a small file.
    static let configValues = 200_000
    /// The same for one file that the page has made, which is put into words and JSON on the loop.
    static let madeValues = 10_000
    /// The size of all files that a configuration includes. One that is included twice is read twice, and counts twice.
    static let includedBytes = 32 * 1024 * 1024
    /// The number of blueprints and files of macros.
    static let sideFiles = 200
    /// The number of files of one kind that the page can make.
    static let madeFiles = 2000
    /// The number of files that one save may change.
    static let editsAtOnce = 10
    /// The number of values in all the uses of blueprints together.
    static let patternValues = 1_000_000
    /// The number of YAML `%TAG` directives in one file. No configuration needs any.
    static let tagDirectives = 100
    /// The number of top-level keys that `hubd release` tries in a broken file, which it reads once for each. The
    /// plugins have under a hundred keys.
    static let topLevelKeysTried = 100
    /// The number of faults that are shown. Nobody reads more, and the later ones often follow from the first.
    static let faultsShown = 200
    /// The size of a line of a timeline. It has room for a payload just past its limit in which every byte is escaped.
    static let timelineLineBytes = 1024 * 1024
    /// The journal's entries of one type. Each type has its own allowance, so that a flood of one cannot push out the
    /// others.
    static let journalEntriesPerType = 10_000
    /// The number of claimed devices. Each topic that a rule writes to is checked against every one of them.
    static let claimedDevices = 100
    /// Commands that talk to the hub at one time, `hubd log --follow` among them.
    static let controlConnections = 32
    /// Topics that get a line about dropped messages in one minute.
    static let complaintsPerMinute = 20
}
