#include "rt/data/tree.h"

#include <algorithm>

#include "rt/data/newick.h"
#include "support/format.h"

namespace shoal::rt::data {
namespace {

using Kind = Schema::Kind;

// Branch lengths are printed with few digits, so the living tips of a dated tree differ slightly in depth.
constexpr double kRounding = 1e-5;

struct Form {  // a case, with its names in a document
  Document::Text name;
  std::vector<Document::Text> children;
  bool childrenInArray = false;
  std::vector<std::pair<const Schema::Field*, Document::Text>> attributes;
};

bool isChild(const Schema& schema, Schema::TypeId tree, const Schema::Field& field) {
  const Schema::Type& type = schema.types[field.type];
  return field.type == tree || (type.kind == Kind::Array && type.element == tree);
}

Schema::TypeId inside(const Schema& schema, Schema::TypeId type, Kind wrapper) {
  return schema.types[type].kind == wrapper ? schema.types[type].element : type;
}

class TreeWriter {
 public:
  TreeWriter(Document& document, const Schema& schema, Schema::TypeId tree)
      : document_(document), schema_(schema), type_(schema.types[tree]), typeKey_(document.keep("type")) {
    for (const Schema::Case& each : type_.cases) {
      Form& form = forms_.emplace_back(Form{document.keep(each.name)});
      for (const Schema::Field& field : each.fields) {
        if (isChild(schema, tree, field)) {
          form.children.push_back(document.keep(field.name));
          form.childrenInArray = field.type != tree;
        } else {
          form.attributes.emplace_back(&field, document.keep(field.name));
        }
      }
    }
  }

  void write(const Buffer<Clade>& clades) {
    measure(clades);
    struct Open {
      const Form* form;
      uint32_t written;
      uint32_t children;
    };
    std::vector<Open> open;
    for (size_t i = 0; i < clades.size(); ++i) {
      const Clade& clade = clades[i];
      if (!open.empty()) {
        Open& parent = open.back();
        if (!parent.form->childrenInArray)
          document_.addString(clade.offset, parent.form->children[parent.written]);
        ++parent.written;
      }
      const Form& form = formOf(clade);
      document_.open(Document::Kind::Object, clade.offset);
      document_.addString(clade.offset, typeKey_);
      document_.addString(clade.offset, form.name);
      for (const auto& [field, key] : form.attributes) writeAttribute(clades, i, *field, key);
      if (form.childrenInArray) {
        document_.addString(clade.offset, form.children.front());
        document_.open(Document::Kind::Array, clade.offset);
      }
      open.push_back({&form, 0, clade.children});
      for (; !open.empty() && open.back().written == open.back().children; open.pop_back()) {
        if (open.back().form->childrenInArray) document_.close();
        document_.close();
      }
    }
  }

 private:
  void measure(const Buffer<Clade>& clades) {
    depths_.assign(clades.size(), 0);
    unmeasured_ = nullptr;
    for (size_t i = 1; i < clades.size(); ++i) {
      depths_[i] = depths_[clades[i].parent] + clades[i].length.value_or(0);
      if (!clades[i].length && unmeasured_ == nullptr) unmeasured_ = &clades[i];
    }
    height_ = *std::ranges::max_element(depths_);
  }

  const Form& formOf(const Clade& clade) const {
    auto form = std::ranges::find_if(forms_, [&](const Form& each) {
      return !each.childrenInArray && each.children.size() == clade.children;
    });
    if (form == forms_.end()) form = std::ranges::find_if(forms_, &Form::childrenInArray);
    if (form != forms_.end()) return *form;
    document_.source.fail(
        clade.offset,
        format("this node has {} children, and no case of {} has as many", clade.children, type_.name),
        format("root the tree and resolve it, or give {0} a case with the field `children: [{0}]`",
               type_.name));
  }

  void writeAttribute(const Buffer<Clade>& clades, size_t i, const Schema::Field& field, Document::Text key) {
    const Clade& clade = clades[i];
    const bool optional = schema_.types[field.type].kind == Kind::Optional;
    if (field.name == "name" || field.name == "label") {
      if (optional && clade.name.empty()) return;
      document_.addString(clade.offset, key);
      document_.addString(clade.offset, document_.keep(clade.name));
    } else if (field.name == "age" || field.name == "length") {
      const Clade* lacking = field.name == "age" ? unmeasured_ : clade.length || i == 0 ? nullptr : &clade;
      if (lacking != nullptr && optional) return;
      if (lacking != nullptr) {
        document_.source.fail(lacking->offset, format("this branch has no length, which `{}` in {} needs",
                                                      field.name, type_.name));
      }
      double age = height_ - depths_[i];
      if (clade.children == 0 && age <= kRounding * height_) age = 0;
      document_.addString(clade.offset, key);
      document_.addReal(clade.offset, field.name == "age" ? age : clade.length.value_or(0));
    } else if (!optional) {
      document_.source.fail(clade.offset,
                            format("Newick has nothing for the field `{}` of {}", field.name, type_.name),
                            "it fills `age`, `length`, and `name` or `label`; make other fields optional");
    }
  }

  Document& document_;
  const Schema& schema_;
  const Schema::Type& type_;
  Document::Text typeKey_;
  std::vector<Form> forms_;
  std::vector<double> depths_;
  double height_ = 0;
  const Clade* unmeasured_ = nullptr;  // the first without a length
};

}  // namespace

bool holdsTrees(const Schema& schema, Schema::TypeId type) {
  const Schema::TypeId tree = inside(schema, inside(schema, type, Kind::Optional), Kind::Array);
  size_t tips = 0;
  size_t forks = 0;
  for (const Schema::Case& each : schema.types[tree].cases) {
    const auto child = [&](const Schema::Field& field) { return isChild(schema, tree, field); };
    const auto children = std::ranges::count_if(each.fields, child);
    const bool inArray = children != std::ranges::count(each.fields, tree, &Schema::Field::type);
    if (inArray && children > 1) return false;
    tips += children == 0 ? 1 : 0;
    forks += inArray || children > 1 ? 1 : 0;
  }
  return tips <= 1 && forks > 0;
}

Document readTrees(const Source& source, const Schema& schema, const Schema::Input& input) {
  const std::vector<Buffer<Clade>> trees = parseNewick(source);
  const Schema::TypeId type = inside(schema, input.type, Kind::Optional);
  const bool many = schema.types[type].kind == Kind::Array;
  if (!many && trees.size() > 1) {
    source.fail(trees[1].front().offset,
                format("there are {} trees here, but `{}` is one", trees.size(), input.name),
                format("declare it as `[{}]` to read them all", schema.types[type].name));
  }
  Document document(source);
  TreeWriter writer(document, schema, inside(schema, type, Kind::Array));
  if (many) document.open(Document::Kind::Array, 0);
  for (const Buffer<Clade>& tree : trees) writer.write(tree);
  if (many) document.close();
  return document;
}

}  // namespace shoal::rt::data
