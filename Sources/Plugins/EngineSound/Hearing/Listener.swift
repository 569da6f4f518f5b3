/// Hears the learnt car start and run. The microphone and `hubd sound test` both feed this.
struct Listener {
    enum News: Equatable {
        /// Something began like a start, `time` seconds into the sound. It is told six seconds after that.
        case start(score: Double, time: Double, isMatch: Bool)
        case running(Bool)
    }

    static let secondsToJudge = Double(Start.length + 1) / Spectrum.framesPerSecond
    /// How often the listener checks for a running engine, and how long one may go unheard, both in frames.
    private static let (checkInterval, longestPause) = (32, 10 * 32)
    /// Before this frame the listener could not have heard an idling engine, so it does not say that there is none.
    private static let firstVerdict = Start.idleLength + checkInterval
    /// After a match, the engine runs until the garage is this many decibels softer.
    private static let fade: Float = 10

    private let spectrum = Spectrum()
    private let likeness: Likeness
    private let leastScore: Double
    private(set) var finder = StartFinder()
    private var frameCount = 0
    private var lastHeardRunning: Int?
    private var toldRunning: Bool?
    private var levelAtMatch: Float?

    init(_ starts: [Start], leastScore: Double, bands: Int = Spectrum.bandCount) {
        likeness = Likeness(starts, bands: bands)
        self.leastScore = leastScore
    }

    /// `samples` are mono, at ``Spectrum/sampleRate``.
    mutating func hear(_ samples: [Float]) -> [News] {
        var news: [News] = []
        for frame in spectrum.frames(adding: samples) {
            frameCount += 1
            if let found = finder.take(frame), levelAtMatch == nil {
                let score = likeness.score(found.start)
                news.append(.start(score: score, time: found.time, isMatch: score >= leastScore))
                if score >= leastScore { (levelAtMatch, lastHeardRunning) = (level, frameCount) }
            }
            if frameCount.isMultiple(of: Self.checkInterval), frameCount >= Start.idleLength { listenForIdle() }
            let isRunning = lastHeardRunning != nil
            if frameCount >= Self.firstVerdict, exchange(&toldRunning, with: isRunning) != isRunning {
                news.append(.running(isRunning))
            }
        }
        return news
    }

    private var level: Float { decibels(finder.frames.suffix(2 * Self.checkInterval).map(Start.loudness).median) }

    private mutating func listenForIdle() {
        if let atMatch = levelAtMatch, level < atMatch - Self.fade { levelAtMatch = nil }
        let latest = finder.frames.suffix(Start.idleLength)
        let levels = Start.levels(of: latest, less: Frame(repeating: 0, count: Spectrum.bandCount))
        if levelAtMatch != nil || likeness.isIdling(levels, wander: Start.wander(of: latest)) {
            lastHeardRunning = frameCount
        } else if frameCount - (lastHeardRunning ?? 0) >= Self.longestPause {
            lastHeardRunning = nil
        }
    }
}
