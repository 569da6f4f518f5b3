import FoundationEssentials
import HubCore
import Services

/// The events that have one id: a series with its exceptions, in all their versions.
///
/// Some waste collections give all their events one id, so only a later version makes an event count no more.
struct ICalSeries {
    private(set) var events: [CalendarEvent] = []
    /// Why a part of it is missing.
    private(set) var problem: String?

    init(_ all: [ICalEvent], in window: Range<Date>, by deadline: ContinuousClock.Instant) {
        let versions = all.filter { !$0.isException }
        let newest = versions.map(\.sequence).max()
        let wholes = versions.filter { $0.sequence == newest && !$0.isCancelled }
        guard versions.isEmpty || !wholes.isEmpty else { return }
        for whole in wholes where events.count <= ICalFile.mostEvents && .now < deadline { add(whole, in: window) }
        var exceptions: [Date: ICalEvent] = [:]
        for exception in all.filter(\.isException).sorted(by: \.sequence) {
            do { exceptions[try exception.replaced(in: wholes.first ?? exception)] = exception } catch {
                (events, problem) = (
                    [], "“\(exception.summary.abridged(to: 60))”, since of one of its changes \(error)"
                )
                return
            }
        }
        let starts = Set(events.map(\.start))
        let cut = exceptions.filter(\.value.isForAllLater)
        let end = cut.keys.min() ?? .distantFuture
        events.removeAll { exceptions[$0.start] != nil || $0.start >= end }
        if let move = cut.values.first(where: { !$0.isCancelled }) {
            problem = "what follows “\(move.summary.abridged(to: 60))”, since it moves all later occurrences"
        }
        for (start, exception) in exceptions.sorted(by: \.key) where !exception.isCancelled {
            // A series that has been changed since may no longer have the occurrence that was moved.
            let isOutdated = window.contains(start) && !starts.contains(start) && exception.sequence < newest ?? .min
            if !isOutdated { add(exception, of: wholes.first, in: window) }
        }
        var seen: Set<CalendarEvent> = []
        events = events.filter { seen.insert($0).inserted }
    }

    private mutating func add(_ event: ICalEvent, of series: ICalEvent? = nil, in window: Range<Date>) {
        let outsider = event.outsider ?? series?.outsider
        do {
            for var occurrence in try event.occurrences(in: window) {
                occurrence.outsider = outsider
                events.append(occurrence)
            }
        } catch {
            problem = "“\(event.summary.abridged(to: 60))”, since \(error)"
        }
    }
}
