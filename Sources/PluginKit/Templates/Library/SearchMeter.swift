import CPCRE2

/// Charges a search to its rendering while it runs, and stops it when the rendering has no steps left.
///
/// PCRE2's own limit counts only backtracking, and starts afresh at each place in the text. So PCRE2 is asked to call
/// the meter before each item of the pattern. Work is counted in bytes of text looked at.
final class SearchMeter {
    private static let bytesPerStep = 100

    private let rendering: Rendering
    private let hasBackReferences: Bool
    /// The least that trying one item is taken to cost.
    private let itemCost: Int
    private var position = 0
    private var lastItemLength = 0
    private var unpaid = 0

    init(pattern: [UInt8], groups: Int, hasBackReferences: Bool, rendering: Rendering) {
        self.hasBackReferences = hasBackReferences
        self.rendering = rendering
        // An item such as `a{500}` can read that far and then fail, which leaves the position where it was.
        let counts = pattern.split(separator: UInt8(ascii: "{"), omittingEmptySubsequences: false).dropFirst()
            .compactMap { UInt16(String(decoding: $0.prefix(while: \.isDigit), as: UTF8.self)) }
        // PCRE2 copies all groups for each place to which it may go back.
        itemCost = 8 + groups + Int(counts.max() ?? 0)
    }

    /// The caller keeps the meter alive for as long as the context is used.
    func attach(to context: OpaquePointer?) {
        pcre2_set_callout_8(
            context,
            { progress, meter in
                guard let progress, let meter else { return 0 }
                let goesOn =
                    (try? Unmanaged<SearchMeter>.fromOpaque(meter).takeUnretainedValue().charge(progress.pointee))
                    != nil
                return goesOn ? 0 : PCRE2_ERROR_CALLOUT
            }, Unmanaged.passUnretained(self).toOpaque())
    }

    private func charge(_ progress: pcre2_callout_block_8) throws {
        let advance = max(0, progress.current_position - position)
        // A long class of characters is gone through for each character of the text.
        unpaid += (itemCost + advance) * (1 + lastItemLength / 32)
        // A back reference compares the text with a group.
        if hasBackReferences, let ends = progress.offset_vector {
            for group in 1..<max(1, Int(progress.capture_top)) {
                unpaid += max(0, ends[2 * group + 1] - ends[2 * group])
            }
        }
        (position, lastItemLength) = (progress.current_position, progress.next_item_length)
        try rendering.spend(unpaid / Self.bytesPerStep)
        unpaid %= Self.bytesPerStep
    }
}
