// The view that each address names, and the menu.

import type { FunctionComponent } from "preact";
import type { Values } from "../address";
import type { Both } from "../language/language";
import { Batch } from "../views/batches/Batch";
import { Batches } from "../views/batches/Batches";
import { Catalogue } from "../views/catalogue/Catalogue";
import { Compare } from "../views/catalogue/Compare";
import { Ingredient } from "../views/catalogue/Ingredient";
import { Product } from "../views/catalogue/Product";
import { Search } from "../views/catalogue/Search";
import { Entries } from "../views/dictionary/Entries";
import { History } from "../views/dictionary/History";
import { Piece } from "../views/dictionary/Piece";
import { Suggestions } from "../views/dictionary/Suggestions";
import { Feeds } from "../views/intake/Feeds";
import { Sources } from "../views/intake/Sources";
import { Trends } from "../views/intake/Trends";
import { Listing } from "../views/labels/Listing";
import { Pasted } from "../views/labels/Pasted";
import { Changes } from "../views/rows/Changes";
import { Ingredients } from "../views/rows/Ingredients";
import { Products } from "../views/rows/Products";
import { Rejections } from "../views/rows/Rejections";
import { UnknownPieces } from "../views/rows/UnknownPieces";
import { Upload } from "../views/upload/Upload";

interface MenuItem {
  title: Both;
  /** The first is the one that it opens. */
  views: Record<string, FunctionComponent<{ values: Values }>>;
}

export const MENU: MenuItem[] = [
  {
    title: ["Batches", "배치"],
    views: {
      "": Batches,
      batch: Batch,
      products: Products,
      rejections: Rejections,
      "unknown-pieces": UnknownPieces,
      ingredients: Ingredients,
      listing: Listing,
    },
  },
  {
    title: ["Catalogue", "상품 찾기"],
    views: { catalogue: Catalogue, product: Product, ingredient: Ingredient, compare: Compare, search: Search },
  },
  { title: ["Changes", "변경 내역"], views: { changes: Changes } },
  { title: ["Read a label", "전성분 분석"], views: { label: Pasted } },
  { title: ["Your file", "파일 올리기"], views: { upload: Upload } },
  {
    title: ["Dictionary", "사전"],
    views: { dictionary: Suggestions, piece: Piece, entries: Entries, history: History },
  },
  { title: ["Trends", "트렌드"], views: { trends: Trends } },
  { title: ["Sources", "수집 소스"], views: { sources: Sources } },
  { title: ["Feeds", "피드"], views: { feeds: Feeds } },
];

export function menuItemOf(view: string): MenuItem | undefined {
  return MENU.find((item) => Object.hasOwn(item.views, view));
}
